//! Components with no SDK, whose exported functions are tools.

use serde_json::{Value, json};

use super::each;
use crate::support::{Scratch, assert_has};

fn scalars() -> Value {
    json!({
        "yes": true,
        "small": [u8::MAX, i8::MIN, u16::MAX, i16::MIN],
        "large": [u32::MAX, i32::MIN, u64::MAX, i64::MIN],
        "single": 0.1,
        "double": -2.5e-300,
        "letter": "😀",
        "text": "東\"京\n",
    })
}

fn compounds() -> Value {
    json!({
        "colour": "dark-green",
        "style": ["bold", "underlined"],
        "shapes": ["point", {"circle": 1.5}],
        "bytes": [0, 255],
        "maybe": "here",
        "nested": {"some": null},
        "outcomes": [{"ok": 1}, {"err": "no"}],
        "bare": "err",
    })
}

fn with(mut value: Value, key: &str, member: Value) -> Value {
    value[key] = member;
    value
}

#[test]
fn every_value_type_comes_back_as_it_went_in() {
    let scratch = Scratch::with("plain");
    let mut server = scratch.serve();
    let empty = json!({
        "colour": "red", "style": [], "shapes": [], "bytes": [], "maybe": null, "nested": null,
        "outcomes": [], "bare": "ok",
    });
    for (tool, value) in [
        ("plain_echo_scalars", scalars()),
        ("plain_echo_compounds", compounds()),
        ("plain_echo_compounds", with(compounds(), "nested", json!({"some": 7}))),
        ("plain_echo_compounds", empty),
    ] {
        let echoed = server.call(tool, json!({"value": value})).text();
        assert_eq!(serde_json::from_str::<Value>(&echoed).unwrap(), value);
    }
}

#[test]
fn the_guest_sees_the_values_that_were_meant() {
    let arguments = json!({"scalars": scalars(), "compounds": compounds()});
    let seen = Scratch::with("plain").call("plain", "show", arguments).text();
    for part in [
        "yes: true",
        "small: (255, -128, 65535, -32768)",
        "large: (4294967295, -2147483648, 18446744073709551615, -9223372036854775808)",
        r#"single: 0.1, double: -2.5e-300, letter: '😀', text: "東\"京\n""#,
        "DarkGreen",
        "Style { bits: 3 }",
        "[Shape::Point, Shape::Circle(1.5)]",
        r#"bytes: [0, 255], maybe: Some("here"), nested: Some(None)"#,
        r#"outcomes: [Ok(1), Err("no")], bare: Err(())"#,
    ] {
        assert_has(&seen, part);
    }
}

#[test]
fn a_value_outside_its_type_is_refused() {
    let scratch = Scratch::with("plain");
    let mut server = scratch.serve();
    for (key, member) in [
        ("yes", json!(1)),
        ("small", json!([256, 0, 0, 0])),
        ("small", json!([0, -129, 0, 0])),
        ("small", json!([0, 0, 0])),
        ("small", json!([0, 0, 0, 0, 0])),
        ("large", json!([0, 0, -1, 0])),
        ("large", json!([0, 0, 1.9e19, 0])),
        ("large", json!([0.5, 0, 0, 0])),
        ("single", json!(1e39)),
        ("letter", json!("ab")),
        ("letter", json!("")),
        ("text", json!(null)),
        ("unknown", json!(1)),
        ("colour", json!("blue")),
        ("style", json!(["italic"])),
        ("shapes", json!(["circle"])),
        ("shapes", json!([{"point": null, "circle": 1}])),
        ("nested", json!(7)),
        ("outcomes", json!([{"okay": 1}])),
    ] {
        let (tool, good) = match compounds().get(key) {
            Some(_) => ("plain_echo_compounds", compounds()),
            None => ("plain_echo_scalars", scalars()),
        };
        let refused = server.call(tool, json!({"value": with(good, key, member)})).error();
        assert_has(&refused, "`value");
    }
    server.call("plain_echo_scalars", json!({"value": scalars()})).text();
}

#[test]
fn arguments_are_named_as_the_parameters_and_an_option_may_be_left_out() {
    let scratch = Scratch::with("plain");
    let mut server = scratch.serve();
    let schema = &server.tool("plain_greet")["inputSchema"];
    assert_eq!(schema["required"], json!(["first-name"]));
    assert_eq!(schema["properties"]["first-name"], json!({"type": "string"}));
    let mut greet = |arguments| server.call("plain_greet", arguments).text();
    assert_eq!(greet(json!({"first-name": "Ada"})), "Hello, dear Ada");
    assert_eq!(greet(json!({"title": "Dr", "first-name": "Ada"})), "Hello, Dr Ada");
}

#[test]
fn a_result_is_unwrapped_and_then_is_text_or_json() {
    let scratch = Scratch::with("plain");
    let mut server = scratch.serve();
    for (tool, ok, error) in [
        ("plain_text_or_error", "it went well", "it went wrong"),
        ("plain_list_or_shape", "[1,2]", r#"{"circle":0.5}"#),
        ("plain_bare_result", "", "`bare-result` failed"),
    ] {
        assert_eq!(server.call(tool, json!({"fail": false})).text(), ok);
        assert_eq!(server.call(tool, json!({"fail": true})).error(), error);
    }
    assert_eq!(server.call("plain_nothing", json!({})).text(), "");
}

#[test]
fn a_float_that_json_lacks_is_spelled_out() {
    let scratch = Scratch::with("plain");
    for (dividend, divisor, quotient) in [(1, 4, "0.25"), (-1, 0, r#""-inf""#), (0, 0, r#""NaN""#)]
    {
        let arguments = json!({"dividend": dividend, "divisor": divisor});
        assert_eq!(scratch.call("plain", "divide", arguments).text(), quotient);
    }
}

#[test]
fn the_functions_of_interfaces_are_tools_unless_they_need_a_resource() {
    let scratch = Scratch::with("plain");
    assert_eq!(scratch.call("plain", "double", json!({"number": -21})).text(), "-42");
    assert_eq!(scratch.call("plain", "first-name", json!({})).text(), "first");
    assert_eq!(scratch.call("plain", "second-name", json!({})).text(), "second");
    let info = scratch.info("plain");
    assert!(each(&info["tools"], "name").iter().all(|name| !name.contains("counter")));
    assert_has(each(&info["diagnostics"], "message")[0], "counter");
}

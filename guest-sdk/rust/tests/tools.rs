//! Tools as the host sees them: their definitions, and calls with JSON arguments.

use plugpen_sdk::serde_json::{self, Value, json};
use plugpen_sdk::{
    Content, Context, Image, Json, ReadFile, ReadFolder, ReadWriteFile, Result, WriteFile,
    WriteFolder, export, log, progress, tool,
};
use schemars::JsonSchema;
use serde::Deserialize;

type Source = ReadFile;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Case {
    /// All capitals.
    Upper,
    Lower,
}

fn twice() -> u32 {
    2
}

/// Repeat a word.
///
/// Nothing goes between the copies.
#[tool]
fn repeat(
    /** What to repeat. */
    word: String,
    #[serde(default = "twice")]
    #[schemars(range(max = 9))]
    times: u32,
    /// How to spell it.
    case: Option<Case>,
    skip: Option<u32>,
) -> String {
    progress("repeating", 50.0);
    progress("still repeating", None);
    log::info(&word);
    let word = match case {
        Some(Case::Upper) => word.to_uppercase(),
        Some(Case::Lower) => word.to_lowercase(),
        None => word,
    };
    word.repeat((times - skip.unwrap_or(0)) as usize)
}

/// List the paths given.
#[tool]
fn paths(
    #[serde(rename = "from")] source: Source,
    r#in: Option<ReadFolder>,
    to: WriteFile,
    edit: ReadWriteFile,
    out: WriteFolder,
) -> Json<Value> {
    Json(json!([&*source, r#in.as_deref(), &*to, &*edit, &*out]))
}

mod picture {
    /// Show a picture.
    #[plugpen_sdk::tool]
    pub fn picture() -> Vec<super::Content> {
        vec!["caption".into(), super::Image::png([1, 2]).into()]
    }
}

/// Check a number.
#[tool]
fn check(number: String) -> Result<()> {
    number.parse::<u8>().context("not a byte")?;
    Ok(())
}

export!(repeat, paths, picture::picture, check,);

fn definition(index: usize) -> Value {
    serde_json::from_str::<Value>(&__PLUGIN.describe()).unwrap()["tools"][index].take()
}

#[test]
fn the_schema_is_plain_and_in_parameter_order() {
    let expected = json!({
        "name": "repeat",
        "description": "Repeat a word.\n\nNothing goes between the copies.",
        "parameters": {
            "type": "object",
            "properties": {
                "word": { "type": "string", "description": "What to repeat." },
                "times": { "type": "integer", "minimum": 0, "maximum": 9, "default": 2 },
                "case": {
                    "type": "string",
                    "enum": ["lower", "upper"],
                    "description": "How to spell it.\nupper: All capitals.",
                },
                "skip": { "type": "integer", "minimum": 0, "maximum": u32::MAX },
            },
            "required": ["word"],
            "additionalProperties": false,
        },
    });
    let actual = definition(0);
    assert_eq!(actual, expected);
    let properties = actual["parameters"]["properties"].as_object().unwrap();
    assert!(properties.keys().eq(["word", "times", "case", "skip"]));
}

#[test]
fn a_tool_without_parameters_takes_an_empty_object() {
    let expected = json!({ "type": "object", "properties": {}, "additionalProperties": false });
    assert_eq!(definition(2)["parameters"], expected);
}

#[test]
fn file_types_yield_accesses() {
    let actual = definition(1);
    let expected = json!([
        { "kind": "file", "operation": "read", "path": "$.from" },
        { "kind": "file", "operation": "read", "path": "$.in", "recursive": true },
        { "kind": "file", "operation": "write", "path": "$.to" },
        { "kind": "file", "operation": "readwrite", "path": "$.edit" },
        { "kind": "file", "operation": "write", "path": "$.out", "recursive": true },
    ]);
    assert_eq!(actual["accesses"], expected);
    let optional = &actual["parameters"]["properties"]["in"];
    assert_eq!(optional, &json!({ "type": "string" }));
}

#[test]
#[should_panic(expected = "tool `many`: the argument `files` holds a file or folder type inside")]
fn a_nested_file_type_is_refused() {
    /// Count files.
    #[tool]
    fn many(files: Vec<ReadFile>) -> Json<usize> {
        Json(files.len())
    }
    export!(many);
    __PLUGIN.describe();
}

#[test]
fn results_become_content() {
    let text = |text: &str| Ok(vec![Content::from(text)]);
    let call = |name, arguments: Value| __PLUGIN.call(name, &arguments.to_string());
    assert_eq!(call("repeat", json!({ "word": "a", "case": "upper" })), text("AA"));
    assert_eq!(
        call("paths", json!({ "from": "/a", "to": "/b", "edit": "/c", "out": "/d" })),
        text(r#"["/a",null,"/b","/c","/d"]"#)
    );
    assert_eq!(call("picture", json!({})), Ok(picture::picture()));
    assert_eq!(call("check", json!({ "number": "1" })), Ok(vec![]));
}

#[test]
fn failures_name_their_cause() {
    let error = |name, arguments| __PLUGIN.call(name, arguments).unwrap_err();
    assert_eq!(error("check", r#"{"number":"x"}"#), "not a byte: invalid digit found in string");
    assert!(error("check", "{}").contains("missing field `number`"));
    assert!(error("absent", "{}").contains("no tool `absent`"));
}

//! The audit log and plugins' logs, in pages.

use serde_json::{Value, json};

use super::{INVALID, NO_SUCH_PLUGIN, Web, each};
use crate::support::{Scratch, write};

/// Call `number` ended that many minutes after midnight. Every fifth was refused something.
fn record(number: usize) -> String {
    let refusal = json!({"origin": "https://a.example", "reason": "not-granted"});
    let record = json!({
        "version": 1, "time": format!("2027-01-01T00:{number:02}:00Z"),
        "plugin": (["even", "odd"][number % 2]), "digest": "", "tool": number.to_string(),
        "session": "\"plugin\":\"odd\"", "durationMs": 1.0, "outcome": "ok", "used": [],
        "refused": Vec::from_iter(number.is_multiple_of(5).then_some(refusal)),
    });
    format!("{record}\n")
}

/// The calls of each page.
fn pages(web: &Web, query: &str) -> Vec<Vec<usize>> {
    let (mut pages, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = web.get(&format!("/audit?{query}{cursor}")).data();
        let number = |record: &Value| record["tool"].as_str().unwrap().parse().unwrap();
        pages.push(page["records"].as_array().unwrap().iter().map(number).collect());
        let Some(next) = page["next"].as_str() else { return pages };
        cursor = format!("&cursor={next}");
    }
}

#[test]
fn records_come_newest_first_through_each_filter() {
    let scratch = Scratch::new();
    let web = scratch.web();
    assert_eq!(pages(&web, "limit=5"), [[0; 0]]);
    let file = |name, text: String| write(scratch.home.join("audit").join(name), text);
    file("000001.jsonl", (0..6).map(record).collect());
    // A full disk has cut two records short.
    let (cut, rest) = (&record(59)[..40], String::from_iter((6..12).map(record)));
    file("000002.jsonl", format!("{cut}{rest}{cut}"));

    assert_eq!(pages(&web, "limit=4"), [[11, 10, 9, 8], [7, 6, 5, 4], [3, 2, 1, 0]]);
    assert_eq!(pages(&web, "limit=3&plugin=odd"), [[11, 9, 7], [5, 3, 1]]);
    assert_eq!(pages(&web, "refused=true"), [[10, 5, 0]]);
    assert_eq!(pages(&web, "since=2027-01-01T00:02:00Z&until=2027-01-01T00:05:00Z"), [[4, 3, 2]]);
    web.get("/audit?cursor=../x").fails(INVALID, "cursor");
    web.get("/audit?since=yesterday").fails(INVALID, "since");
}

#[test]
fn one_request_looks_through_a_bounded_part() {
    let scratch = Scratch::new();
    let many = record(2).repeat((33 << 20) / record(2).len());
    write(scratch.home.join("audit/000001.jsonl"), record(1) + &many);
    assert_eq!(pages(&scratch.web(), "plugin=odd"), [vec![], vec![1]]);
}

#[test]
fn a_log_is_read_from_its_end() {
    let scratch = Scratch::with("basics");
    for text in ["first", "<b>last</b>"] {
        scratch.call("basics", "print", json!({"text": text})).succeeds();
    }
    let web = scratch.web();
    let page = web.get("/plugins/basics/logs?limit=1").data();
    assert_eq!(each(&page["lines"], "part"), json!(["print"]));
    assert!(page["lines"][0]["text"].as_str().unwrap().contains("<b>last</b>"));
    let rest = web.get(&format!("/plugins/basics/logs?cursor={}", page["next"].as_str().unwrap()));
    let rest = rest.data();
    assert!(rest["lines"].to_string().contains("first") && rest["next"].is_null());
    web.get("/plugins/other/logs").fails(NO_SUCH_PLUGIN, "other");
}

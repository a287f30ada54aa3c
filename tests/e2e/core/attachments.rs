//! A result over 50,000 characters is saved whole, and read in pages.

use std::fs;

use plugpen_host::ATTACHMENT_TOOL;
use serde_json::{Value, json};

use crate::support::{Scratch, Server, assert_has, write};

/// The text before a notice of a cut, and the arguments that the notice gives for reading on.
fn split(reply: &str) -> (&str, Option<Value>) {
    let Some((text, notice)) = reply.rsplit_once("\n\n[Cut after ") else { return (reply, None) };
    let arguments = notice.split_once(&format!("{ATTACHMENT_TOOL} with ")).unwrap().1;
    (text, Some(serde_json::from_str(arguments.trim_end_matches(']')).unwrap()))
}

fn repeat(server: &mut Server, text: &str, times: usize) -> String {
    server.call("basics_echo", json!({"text": text, "times": times})).text()
}

#[test]
fn the_limit_counts_characters_and_not_bytes() {
    let scratch = Scratch::with("basics");
    let mut server = scratch.serve();
    for character in ["x", "表"] {
        assert!(repeat(&mut server, character, 50_000) == character.repeat(50_000));
        let cut = repeat(&mut server, character, 50_001);
        assert!(split(&cut).1.is_some() && cut.chars().count() < 50_000);
    }
    assert_eq!(scratch.files_in("attachments").len(), 2);
}

#[test]
fn the_pages_add_up_to_exactly_the_result() {
    let scratch = Scratch::with("basics");
    let mut server = scratch.serve();
    let whole: String = (0..9000).map(|row| format!("{row},東京都,é😀\r\n")).collect();
    let first = repeat(&mut server, &whole, 1);
    let saved = scratch.files_in("attachments").pop_first().unwrap();
    assert_has(&first, saved.to_str().unwrap());
    assert!(fs::read_to_string(saved).unwrap() == whole);

    for length in [None, Some(997)] {
        let (preview, mut next) = split(&first);
        let mut joined = preview.to_owned();
        while let Some(mut arguments) = next {
            if let Some(length) = length {
                arguments["length"] = json!(length);
            }
            let reply = server.call(ATTACHMENT_TOOL, arguments).text();
            let (page, after) = split(&reply);
            assert!(!page.is_empty() && reply.chars().count() <= 50_000);
            joined += page;
            next = after;
        }
        assert!(joined == whole, "with pages of {length:?}");
    }
}

#[test]
fn the_command_line_and_errors_are_cut_the_same_way() {
    let scratch = Scratch::with("basics");
    let long = "x".repeat(60_000);
    for call in [
        scratch.call("basics", "echo", json!({"text": long})).succeeds(),
        scratch.call("basics", "fail", json!({"message": long})).fails(),
    ] {
        let shown = call.printed();
        let path = shown.split_once("saved at ").unwrap().1.lines().next().unwrap();
        assert!(shown.len() < 50_000 && fs::read_to_string(path).unwrap() == long);
    }
}

#[test]
fn the_paging_tool_reads_only_attachments() {
    let scratch = Scratch::with("basics");
    let mut server = scratch.serve();
    let good = split(&repeat(&mut server, "x", 60_000)).1.unwrap();
    write(scratch.sibling.join("notes.txt"), "marker");
    for (arguments, problem) in [
        (json!({"id": "../../sibling/notes"}), "no attachment"),
        (json!({"id": scratch.sibling.join("notes")}), "no attachment"),
        (json!({"id": ""}), "no attachment"),
        (json!({"id": good["id"], "offset": 60_001}), "past the end"),
        (json!({"id": good["id"], "offset": -1}), "invalid"),
        (json!({}), "id"),
    ] {
        assert_has(&server.call(ATTACHMENT_TOOL, arguments).error(), problem);
    }
    assert_has(&server.call(ATTACHMENT_TOOL, good).text(), "xxx");
}

#[test]
fn the_oldest_attachments_go_to_keep_within_the_disk_budget() {
    let scratch = Scratch::with("basics");
    write(scratch.home.join("config.toml"), "attachments_mib = 1");
    let mut server = scratch.serve();
    let pages: Vec<_> =
        (0..5).map(|_| split(&repeat(&mut server, "x", 400_000)).1.unwrap()).collect();
    let files = scratch.files_in("attachments");
    assert!(files.iter().map(|file| file.metadata().unwrap().len()).sum::<u64>() <= 1 << 20);
    assert_has(&server.call(ATTACHMENT_TOOL, pages[0].clone()).error(), "call the tool again");

    let too_large = server.call("basics_echo", json!({"text": "x", "times": 2 << 20})).error();
    assert_has(&too_large, "raise attachments_mib");
    assert_has(&server.call(ATTACHMENT_TOOL, pages[4].clone()).text(), "xxx");
}

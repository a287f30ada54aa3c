//! Wide text, and text that tries to act on the terminal.

use serde_json::json;

use super::Tmux;
use crate::support::{Scratch, assert_lacks, guest, write};

/// It would set the title, clear the screen and reverse what follows.
const HOSTILE: &str = "\x1b]2;taken\x07\x1b[2J\u{9b}1m\u{202e}x";
/// A terminal that obeyed would not show this.
const AS_TEXT: &str = "]2;taken";

fn marketplace(scratch: &Scratch, entries: serde_json::Value) -> &'static str {
    write(scratch.root.join("market.json"), json!({"plugins": entries}).to_string());
    "PLUGPEN_MARKETPLACE_URL=../market.json"
}

/// Right for the characters of these tests.
fn cells(text: &str) -> usize {
    text.chars().map(|c| if c >= '\u{3000}' { 2 } else { 1 }).sum()
}

#[test]
#[ignore = "needs tmux"]
fn peer_tmux_wide_text_keeps_to_its_columns_and_the_cursor_follows_it() {
    let scratch = Scratch::new();
    let entry = |id: &str, name: &str, description: String| {
        json!({
            "id": id, "source": "./sibling", "tier": "official", "version": "7.0.0",
            "displayName": name, "description": description,
        })
    };
    let entries = json!([
        entry("extract", "文档提取与转换的一个很长很长的名字", "把文件转换成文本。".repeat(9)),
        entry("odd", "a写作", "写作".into()),
        entry("plain", "Plain", "Narrow.".into()),
    ]);
    let tmux = Tmux::with(&scratch, marketplace(&scratch, entries), "");
    let screen =
        tmux.press("Tab").shows_row("› 文档提取与转换的一… 7.0.0").shows("1 of 3").screen();
    let rows = screen.lines().skip(3).take(3);
    let columns: Vec<_> = rows.map(|row| cells(row.split("7.0.0").next().unwrap())).collect();
    assert_eq!(columns, [25; 3], "{screen}");

    tmux.types("/写作").shows("1 of 1").shows_row("› a写作");
    let cursor_is = |x: &str| tmux.until("the cursor moves", |_| tmux.variable("cursor_x") == x);
    cursor_is("15");
    tmux.press("Left");
    cursor_is("13");
    tmux.press("BSpace").shows_row("Search: 作");

    tmux.press("Tab Tab").types(&"字".repeat(50)).types("终").shows("字终");
    cursor_is("76");
    let screen = tmux.press("Enter").shows("That did not work").shows("╯").screen();
    let boxed = screen.lines().filter(|row| row.contains('│'));
    let edges: Vec<_> = boxed.map(|row| cells(row.rsplit_once('│').unwrap().0)).collect();
    assert!(edges.len() > 1 && edges.iter().all(|edge| *edge == 74), "{screen}");
}

#[test]
#[ignore = "needs tmux"]
fn peer_tmux_escape_sequences_stay_text_wherever_they_come_from() {
    let scratch = Scratch::new();
    scratch.install(guest("basics"), json!({"version": HOSTILE, "description": HOSTILE}));
    scratch.call("basics", "print", json!({"text": HOSTILE})).succeeds();
    std::fs::create_dir(scratch.root.join(HOSTILE)).unwrap();
    let entry = json!({
        "id": "sly", "source": format!("./{HOSTILE}"), "tier": "official",
        "displayName": HOSTILE, "description": HOSTILE,
    });
    let tmux = Tmux::with(&scratch, marketplace(&scratch, json!([entry])), "");
    let is_text = |keys: &str, place: &str| {
        let screen = tmux.press(keys).shows(place).shows(AS_TEXT).shows("Installed 1").screen();
        assert_lacks(&screen, "\u{202e}");
        assert_lacks(&tmux.variable("pane_title"), "taken");
    };
    is_text("Home", "1 of 1");
    is_text("i", "Details");
    is_text("q l", "Log of basics");
    tmux.shows(r"\u{1b}]2;taken\u{7}").shows(r"\u{202e}");
    is_text("q u", "basics is up to date.");
    is_text("Tab", "STATUS");
    is_text("i", "Name: ");
    is_text("q Enter", "That did not work");
    tmux.press("q Tab Tab").shows("Source").pastes(HOSTILE);
    is_text("End", "Source");
}

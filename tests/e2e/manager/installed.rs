//! The Installed tab.

use std::fs;

use serde_json::json;

use super::{Tmux, install, installed, package};
use crate::support::{Scratch, write};

#[test]
#[ignore = "needs tmux"]
fn peer_tmux_a_switch_holds_in_the_chosen_scope() {
    let scratch = Scratch::new();
    install(&scratch, "notes", "Keeps notes.");
    let is_on = |options: &[&str]| {
        scratch.run(&[&["info", "notes", "--json"], options].concat()).json()["enabled"] == true
    };
    let tmux = Tmux::open(&scratch, "--workspace ../sibling --session one");
    tmux.shows("sibling · session one").shows_row("› off notes 1.0.0 none not set");

    tmux.press("s Space").shows("Scope: workspace").shows_row("› on notes 1.0.0 none on");
    assert!(is_on(&["--workspace", "../sibling"]) && !is_on(&[]));
    tmux.press("s Space").shows("notes is off for this session.");
    assert!(!is_on(&["--workspace", "../sibling", "--session", "one"]));
    tmux.press("x").shows_row("› on notes 1.0.0 none not set");

    tmux.press("s Space Space").shows("notes is off everywhere.");
    tmux.press("s s Space").shows("That did not work").shows("no other scope overrides");
    tmux.press("Enter s Space q").is_restored();
    assert!(is_on(&[]), "a change that was asked for just before leaving is made");
}

#[test]
#[ignore = "needs tmux"]
fn peer_tmux_a_long_list_scrolls_is_searched_and_follows_other_processes() {
    let scratch = Scratch::new();
    install(&scratch, "notes", "Keeps a Diary.");
    install(&scratch, "seed", "One of many.");
    let file = scratch.home.join("installed.json");
    let mut records: serde_json::Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    let plugins = records["plugins"].as_array_mut().unwrap();
    for number in 0..498 {
        plugins.push(plugins[1].clone());
        plugins.last_mut().unwrap()["id"] = format!("seed-{number:03}").into();
    }
    write(&file, records.to_string());
    let tmux = Tmux::open(&scratch, "");
    tmux.shows("1 of 500").press("End Up").shows_row("› off seed-496").lacks("notes");
    tmux.press("s s").shows("start plugpen with --session");

    tmux.types("/diary kee").shows("1 of 1").shows_row("› off notes");
    tmux.types("q").shows("Nothing here matches.").press("BSpace Enter i").shows("Digest: ");
    scratch.run(&["enable", "notes"]).succeeds();
    tmux.shows("State: on by default").press("q").shows_row("› on notes");
    tmux.press("Escape").shows("1 of 500");
    install(&scratch, "abacus", "Comes first.");
    tmux.shows("2 of 501").shows_row("› on notes");

    write(&file, "{");
    tmux.shows("error: ").lacks("notes");
    write(&file, records.to_string());
    tmux.shows("1 of 500");
}

#[test]
#[ignore = "needs tmux"]
fn peer_tmux_removal_is_confirmed_and_only_a_purge_takes_the_data() {
    let scratch = Scratch::new();
    let data = ["kept", "purged"].map(|id| {
        install(&scratch, id, "");
        write(scratch.home.join("data").join(id).join("note"), "")
    });
    let tmux = Tmux::open(&scratch, "");
    tmux.shows("1 of 2").press("D y").shows("Y remove").shows("Remove kept?");
    tmux.press("n").shows("Nothing was changed.");
    assert_eq!(installed(&scratch), ["kept", "purged"]);

    tmux.press("d").shows("Y remove").press("y").shows("Removed kept.");
    tmux.press("d").shows("P remove and purge").press("p").shows("Removed purged and its data.");
    tmux.shows("No plugins are installed.");
    assert_eq!(data.map(|file| file.exists()), [true, false]);
}

#[test]
#[ignore = "needs tmux"]
fn peer_tmux_servers_are_switched_and_a_reload_finds_damage() {
    let scratch = Scratch::new();
    install(&scratch, "plain", "");
    let servers = json!({"first": {"command": "true"}, "second": {"command": "true"}});
    let folder = package(&scratch, "served", json!({"mcpServers": servers}));
    scratch.install_from(&folder, &["--trust"]).succeeds();
    let tmux = Tmux::open(&scratch, "");
    tmux.shows_row("off served - FULL, no sandbox").press("M").shows("plain has no MCP servers.");
    tmux.press("j m").shows_row("› on first stdio").press("Down Space").shows_row("› off second");
    let servers = scratch.run(&["mcp", "list", "--json"]).json();
    assert_eq!([&servers[0]["enabled"], &servers[1]["enabled"]], [true, false]);

    let copy =
        scratch.home.join("packages").join(scratch.info("plain")["digest"].as_str().unwrap());
    fs::remove_file(copy.join("files/kimi.plugin.json")).unwrap();
    tmux.press("q R").shows("read again").shows_row("error plain");
}

//! The Official and Curated tabs, and servers that never answer.

use serde_json::json;

use super::{Tmux, install, installed, package};
use crate::support::site::{Site, respond};
use crate::support::{Scratch, wait_until, write};

/// Writes a catalogue in which `notes` has this version.
fn publish(scratch: &Scratch, version: &str) {
    let entry = |id: &str, tier: Option<&str>, version: &str| {
        package(scratch, id, json!({"version": version}));
        json!({
            "id": id, "source": format!("./{id}"), "tier": tier, "version": version,
            "description": format!("All about {id}."),
        })
    };
    let plugins = [
        entry("abacus", Some("official"), "2.0.0"),
        entry("notes", Some("official"), version),
        entry("partner", Some("curated"), "1.0.0"),
        entry("stranger", None, "1.0.0"),
        json!({"id": "sourceless"}),
    ];
    write(scratch.root.join("sources/marketplace.json"), json!({"plugins": plugins}).to_string());
}

#[test]
#[ignore = "needs tmux"]
fn peer_tmux_entries_are_listed_by_tier_installed_and_updated() {
    let scratch = Scratch::new();
    publish(&scratch, "1.0.0");
    let tmux = Tmux::with(&scratch, "PLUGPEN_MARKETPLACE_URL=../sources", "");
    tmux.press("Tab").shows("Official 2  Curated 2").shows_row("› abacus 2.0.0 All about");
    tmux.lacks("partner").press("i").shows("(sourceless)").press("q Tab");
    tmux.shows_row("› partner 1.0.0 All about").shows_row("stranger 1.0.0 third party");

    tmux.press("BTab").types("/about not").shows("1 of 1").press("Enter Enter");
    tmux.shows("Access: none").shows("Y install").press("y").shows_row("› notes 1.0.0 installed");
    assert_eq!(installed(&scratch), ["notes"]);

    publish(&scratch, "1.2.0");
    tmux.press("r").shows_row("› notes 1.2.0 update").press("q").is_restored();
    tmux.start().shows_row("› off notes 1.0.0 → 1.2.0").press("Enter").shows("Y update");
    tmux.press("y").shows_row("› off notes 1.2.0 none").press("Enter").shows("Digest: ");
}

#[test]
#[ignore = "needs tmux"]
fn peer_tmux_a_marketplace_that_hangs_holds_nothing_up() {
    let (scratch, silent) = (Scratch::new(), Site::answering(|_, _| Ok(())));
    install(&scratch, "plain", "");
    let variables = format!("PLUGPEN_MARKETPLACE_URL={}", silent.url("/marketplace.json"));
    let tmux = Tmux::with(&scratch, &variables, "");
    assert_eq!(silent.connections(), 0, "nothing is fetched before it is needed");
    tmux.press("Tab").shows("Loading the marketplace");
    wait_until("it asks", || silent.requests().len() == 1);
    tmux.press("BTab Space").shows("plain is on by default.");
    tmux.press("Tab").shows("Loading the marketplace").press("Escape").shows("was cancelled");
    wait_until("it hangs up", || silent.is_idle());

    tmux.press("r");
    wait_until("it asks again", || silent.requests().len() == 2);
    tmux.press("q").shows("status 0").is_restored();

    publish(&scratch, "1.0.0");
    tmux.start().press("BTab Down Down").types("../sources").press("Enter").shows_row("› abacus");
}

#[test]
#[ignore = "needs tmux"]
fn peer_tmux_a_download_shows_its_progress_and_is_cancelled() {
    let site = Site::answering(|request, out| match request.target() {
        "/half.zip" => {
            out.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 2097152\r\n\r\n")?;
            out.write_all(&vec![0; 1 << 20])
        }
        _ => respond(out, 404, &[], ""),
    });
    let scratch = Scratch::new();
    let tmux = Tmux::open(&scratch, "");
    tmux.submits(&site.url("/half.zip")).shows("Downloading: 1.0 of 2.0 MiB").shows("━─");
    tmux.press("Escape").shows("Nothing was changed.").shows("/half.zip");
    wait_until("it hangs up", || site.is_idle());
    let copies = || std::fs::read_dir(scratch.home.join("packages")).unwrap().count();
    wait_until("the download is removed", || copies() == 0);
    tmux.press("Tab").submits(&site.url("/none.zip")).shows("That did not work").shows("404");
}

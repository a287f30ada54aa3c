//! The terminal itself: its size, its colours, and getting it back.

use std::fs;

use super::{Tmux, install};
use crate::support::{Scratch, assert_has, wait_until, write};

#[test]
#[ignore = "needs tmux"]
fn peer_tmux_the_terminal_is_restored_however_it_ends() {
    let scratch = Scratch::new();
    let tmux = Tmux::open(&scratch, "");
    assert_eq!(tmux.shows("No plugins are installed.").variable("alternate_on"), "1");
    tmux.press("q").shows("status 0").is_restored();
    tmux.start().press("? C-c").shows("status 0").is_restored();
    for signal in ["TERM", "HUP", "INT"] {
        tmux.start().signal(signal).shows("status 0").is_restored();
    }
    tmux.start().press("C-z").is_restored();
    tmux.types("fg").press("Enter").shows("No plugins are installed.");
    tmux.press("?").shows("Next and previous tab").press("q q").is_restored();

    write(scratch.home.join("installed.json"), "{");
    tmux.types(r#"sh ../start; echo "status $?""#).press("Enter");
    tmux.shows("installed.json").shows("status 1").is_restored();
}

#[test]
#[ignore = "needs tmux"]
fn peer_tmux_it_ends_with_its_terminal_even_if_no_signal_says_so() {
    let scratch = Scratch::new();
    let tmux = Tmux::open(&scratch, "");
    tmux.press("q").is_restored();
    // The shell gets the only SIGHUP, and outlives it.
    tmux.types("trap '' HUP").press("Enter").start();
    let status = format!("/proc/{}/status", tmux.process());
    drop(tmux);
    wait_until("it ends", || fs::read_to_string(&status).map_or(true, |it| it.contains("zombie")));
}

#[test]
#[ignore = "needs tmux"]
fn peer_tmux_it_fits_a_smaller_window_and_takes_no_keys_in_one_too_small() {
    let scratch = Scratch::new();
    install(&scratch, "notes", "Keeps notes.");
    let tmux = Tmux::open(&scratch, "");
    let resize = |x: &str, y: &str| drop(tmux.run(&["resize-window", "-x", x, "-y", y]));
    resize("40", "10");
    tmux.lacks("VERSION").shows_row("› off notes none").shows("Custom").shows("? help");
    for (key, text) in [("?", "Everywhere"), ("i", "Details"), ("d", "Remove notes?")] {
        tmux.press(key).shows(text).press("q").lacks(text);
    }
    tmux.press("BTab").shows("Marketplace").press("Tab").shows("PLUGIN");
    resize("20", "4");
    tmux.shows("40x10").press("Space");
    resize("1", "1");
    tmux.lacks("40x10");
    resize("132", "40");
    tmux.shows_row("› off notes 1.0.0 none not set Keeps notes.");
    tmux.press("q").is_restored();
    assert_eq!(scratch.info("notes")["enabled"], false);
}

#[test]
#[ignore = "needs tmux"]
fn peer_tmux_no_color_leaves_out_colours_and_keeps_the_selection() {
    for (variables, has_colour) in [("", true), ("NO_COLOR=1", false)] {
        let scratch = Scratch::new();
        install(&scratch, "notes", "Keeps notes.");
        let tmux = Tmux::with(&scratch, variables, "");
        let screen = tmux.shows("? help").run(&["capture-pane", "-p", "-e"]);
        assert_eq!(screen.contains("38;5;"), has_colour, "{screen}");
        assert_has(&screen, "\x1b[7m");
    }
}

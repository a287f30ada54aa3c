//! What the tests share: scratch folders, guests, and ways to run and talk to the binary.

mod authority;
mod guest;
pub mod http;
mod mcp;
mod run;
mod scratch;
pub mod site;
pub mod sockets;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use authority::Authority;
pub use guest::{BUILD_PATIENCE, Guest, example, guest};
pub use mcp::{Server, ToolResult};
pub use run::{Run, run, run_within};
pub use scratch::{Scratch, write};

/// Only a hang takes this long, even on a busy machine.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{}", excerpt(text));
}

#[track_caller]
pub fn assert_lacks(text: &str, part: &str) {
    assert!(!text.contains(part), "did not expect {part:?} in:\n{}", excerpt(text));
}

#[track_caller]
pub fn wait_until(what: &str, holds: impl FnMut() -> bool) {
    assert!(wait_within(PATIENCE, holds), "gave up waiting until {what}");
}

/// Whether it came to hold in time.
pub fn wait_within(patience: Duration, mut holds: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + patience;
    while !holds() {
        if Instant::now() >= deadline {
            return false;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    true
}

/// Keeps a flood from burying a failure's message.
fn excerpt(text: &str) -> String {
    const KEPT: usize = 1500;
    if text.len() <= 2 * KEPT {
        return text.into();
    }
    let (head, tail) = (text.floor_char_boundary(KEPT), text.ceil_char_boundary(text.len() - KEPT));
    format!("{}\n[...]\n{}", &text[..head], &text[tail..])
}

//! One line of progress on a terminal, redrawn in place.

use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use plugpen_manifest::text;

const CLEAR_LINE: &str = "\r\x1b[K";
const REDRAW_AFTER: Duration = Duration::from_millis(100);
/// A line that wraps could not be cleared.
const MAX_BYTES: usize = 76;

/// When the line was last drawn, while it is on the screen.
static DRAWN: Mutex<Option<Instant>> = Mutex::new(None);

/// Does nothing if the line was drawn a moment ago, or if standard error is not a terminal.
pub fn show(words: impl FnOnce() -> String) {
    if let Ok(mut drawn) = DRAWN.lock()
        && drawn.is_none_or(|at| at.elapsed() >= REDRAW_AFTER)
        && io::stderr().is_terminal()
    {
        *drawn = Some(Instant::now());
        write!(io::stderr(), "{CLEAR_LINE}{}", text::head(&text::line(&words()), MAX_BYTES)).ok();
    }
}

/// Makes way for other output.
pub fn clear() {
    if DRAWN.lock().is_ok_and(|mut drawn| drawn.take().is_some()) {
        write!(io::stderr(), "{CLEAR_LINE}").ok();
    }
}

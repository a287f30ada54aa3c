//! The pieces that tabs and views are made of. A plugin's words reach the screen only through these.

mod field;
mod guard;
mod page;
mod picker;
mod table;

use std::time::{Duration, Instant};

use plugpen_host::wording::Tone;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};

pub use self::field::Field;
pub use self::guard::Guard;
pub use self::page::{Page, Shape, draw_lines, error_lines, rows_of};
pub use self::picker::Picker;
pub use self::table::{Cell, Table, clip};

/// One of the sixteen that follow the terminal's theme, as all the colours here are.
pub const ACCENT: Color = Color::Cyan;

const SPINNER: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];
const SPINNER_STEP: Duration = Duration::from_millis(100);

/// A key, and what it does. With no key, it is advice.
pub type Hint = (&'static str, &'static str);

pub fn style(tone: Tone) -> Style {
    match tone {
        Tone::Plain => Style::new(),
        Tone::Heading => Style::new().bold(),
        Tone::Faint => Style::new().dim(),
        Tone::Added => Style::new().green(),
        Tone::Removed => Style::new().red(),
        Tone::Good => Style::new().green().bold(),
        Tone::Caution => Style::new().yellow().bold(),
        Tone::Danger => Style::new().red().bold(),
    }
}

/// The last hint is always shown, after as many of the others as fit.
pub fn draw_hints(frame: &mut Frame, area: Rect, hints: &[Hint]) {
    let spans = |&(key, action): &Hint| {
        let gap = if key.is_empty() { "" } else { " " };
        [key.fg(ACCENT).bold(), gap.into(), action.into(), "  ".into()]
    };
    let mut shown: Vec<_> = hints.iter().map(spans).collect();
    let width = |shown: &[[Span; 4]]| shown.iter().flatten().map(Span::width).sum::<usize>();
    while shown.len() > 1 && width(&shown) > usize::from(area.width) + 2 {
        shown.remove(shown.len() - 2);
    }
    frame.render_widget(Line::from_iter(shown.into_iter().flatten()), area);
}

/// Says what has been going on since `start`, and for how long once that is worth knowing.
pub fn spinning(words: &str, start: Instant) -> String {
    let elapsed = start.elapsed();
    let step = (elapsed.as_millis() / SPINNER_STEP.as_millis()) as usize % SPINNER.len();
    match elapsed.as_secs() {
        0 => format!("{} {words}", SPINNER[step]),
        seconds => format!("{} {words} ({seconds} s)", SPINNER[step]),
    }
}

pub fn next_spin() -> Instant {
    Instant::now() + SPINNER_STEP
}

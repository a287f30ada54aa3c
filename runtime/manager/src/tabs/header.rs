//! The names of the tabs, the scope, and the workspace and session that it refers to.

use plugpen_host::manifest::text;
use plugpen_host::wording::summary;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use unicode_truncate::UnicodeTruncateStr;

use super::NAMES;
use crate::state::State;
use crate::widgets::ACCENT;

pub fn draw(
    frame: &mut Frame,
    area: Rect,
    state: &State,
    current: usize,
    counts: [Option<usize>; 4],
) {
    let tabs = |counts: [Option<usize>; 4]| {
        Line::from_iter(NAMES.into_iter().zip(counts).enumerate().map(|(index, (name, count))| {
            let count = count.map(|count| format!("{count} ")).unwrap_or_default();
            let chosen = Style::new().fg(ACCENT).bold().reversed();
            Span::styled(
                format!(" {name} {count}"),
                if index == current { chosen } else { Style::new() },
            )
        }))
    };
    let scope = Line::from_iter([" Scope: ".dim(), state.scope_name().fg(ACCENT).bold()]);
    let (width, mut place) = (usize::from(area.width), workspace(state));
    let mut left = tabs(counts);
    left.spans.insert(0, "plugpen  ".bold());
    if left.width() + scope.width() > width {
        left = tabs([None; 4]);
    }
    let top = Rect { height: 1, ..area };
    if left.width() + scope.width() <= width {
        frame.render_widget(scope.right_aligned(), top);
    } else {
        place += &format!(" ·{scope}");
    }
    frame.render_widget(left, top);
    draw_rule(frame, Rect { y: area.y + 1, ..top }, &place);
}

fn workspace(state: &State) -> String {
    let path = state.work.host.workspace();
    let inner = std::env::home_dir().and_then(|home| path.strip_prefix(home).ok());
    let path = inner.map_or(path.display().to_string(), |inner| format!("~/{}", inner.display()));
    let session = state.session.as_deref().map(|id| format!(" · session {}", summary(id)));
    path + &session.unwrap_or_default()
}

/// A line across `area`, with the end of `words` at its right.
pub fn draw_rule(frame: &mut Frame, area: Rect, words: &str) {
    let (words, room) = (text::line(words), usize::from(area.width).saturating_sub(8));
    let (end, _) = words.unicode_truncate_start(room);
    let cut = if end.len() < words.len() { "…" } else { "" };
    frame.render_widget("─".repeat(area.width.into()).dim(), area);
    frame.render_widget(Line::from(format!(" {cut}{end} ──")).right_aligned(), area);
}

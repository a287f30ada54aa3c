//! One line of text that the user edits.

use plugpen_host::manifest::text;
use ratatui::Frame;
use ratatui::buffer::CellWidth;
use ratatui::crossterm::event::Event;
use ratatui::layout::Rect;
use ratatui::text::Span;
use tui_input::InputRequest;
use tui_input::backend::crossterm::to_input_request;
use unicode_truncate::UnicodeTruncateStr;

use crate::input::Input;

/// As long as the longest path, and short enough that a file pasted by mistake costs nothing.
const MAX_PASTED_CHARACTERS: usize = 4096;

#[derive(Default)]
pub struct Field(tui_input::Input);

impl Field {
    pub fn value(&self) -> &str {
        self.0.value().trim()
    }

    pub fn edit(&mut self, input: &Input) {
        match input {
            Input::Key { key, .. } => {
                to_input_request(&Event::Key(*key)).and_then(|request| self.0.handle(request));
            }
            Input::Paste(pasted) => {
                for character in pasted.trim().chars().take(MAX_PASTED_CHARACTERS) {
                    self.0.handle(InputRequest::InsertChar(character));
                }
            }
        }
    }

    /// It scrolls to keep the cursor in view.
    pub fn draw(&self, frame: &mut Frame, area: Rect, has_focus: bool) {
        let value = self.0.value();
        let cursor = value.char_indices().nth(self.0.cursor()).map_or(value.len(), |(at, _)| at);
        let (before, after) = (text::line(&value[..cursor]), text::line(&value[cursor..]));
        // The character under the cursor may be a wide one.
        let (before, _) = before.unicode_truncate_start(area.width.saturating_sub(2).into());
        frame.render_widget(Span::raw([before, &after].concat()), area);
        if has_focus && !area.is_empty() {
            frame.set_cursor_position((area.x + before.cell_width().min(area.width), area.y));
        }
    }
}

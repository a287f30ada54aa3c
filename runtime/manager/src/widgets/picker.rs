//! A list with a selection and a search, of which only the rows in view are ever drawn.

use ratatui::Frame;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;

use super::{ACCENT, Cell, Field, Hint, Table};
use crate::input::Input;

#[derive(Default)]
pub struct Picker {
    /// Each row's place in its owner's list, and its name.
    rows: Vec<(usize, String)>,
    selected: usize,
    top: usize,
    height: usize,
    query: Field,
    is_typing: bool,
}

impl Picker {
    /// The selection stays on the same name, or else near where it was.
    pub fn fill(&mut self, rows: Vec<(usize, String)>) {
        let before = std::mem::replace(&mut self.rows, rows).into_iter().nth(self.selected);
        self.selected = self.selected.min(self.rows.len().saturating_sub(1));
        if let Some((_, name)) = before {
            self.select(&name);
        }
    }

    /// Whether there is such a row.
    pub fn select(&mut self, name: &str) -> bool {
        let found = self.rows.iter().position(|row| row.1 == name);
        found.inspect(|row| self.selected = *row).is_some()
    }

    pub fn selected(&self) -> Option<usize> {
        self.rows.get(self.selected).map(|(index, _)| *index)
    }

    pub fn query(&self) -> &str {
        self.query.value()
    }

    pub fn end_search(&mut self) {
        (self.query, self.is_typing) = Default::default();
    }

    /// Such as `3 of 500`.
    pub fn place(&self) -> String {
        format!("{} of {}", self.rows.len().min(self.selected + 1), self.rows.len())
    }

    /// Whether `input` was a key that moves.
    pub fn step(&mut self, input: &Input) -> bool {
        let last = self.rows.len().saturating_sub(1);
        let rows = input.movement(self.height);
        rows.map(|rows| self.selected = self.selected.saturating_add_signed(rows).min(last))
            .is_some()
    }

    /// Whether `input` was for the search. If so, the list must be filled again.
    pub fn search(&mut self, input: &Input) -> bool {
        match input.command() {
            KeyCode::Esc if self.is_typing || !self.query().is_empty() => self.end_search(),
            KeyCode::Char('/') if !self.is_typing => self.is_typing = true,
            _ if !self.is_typing => return false,
            KeyCode::Up | KeyCode::Down | KeyCode::PageUp | KeyCode::PageDown => return false,
            KeyCode::Enter => self.is_typing = false,
            _ => {
                self.query.edit(input);
                self.rows.clear();
                self.selected = 0;
            }
        }
        true
    }

    /// The keys of the search while it is typed, and otherwise `usual`.
    pub fn hints(&self, mut usual: Vec<Hint>) -> Vec<Hint> {
        if self.is_typing {
            return vec![("↑↓", "move"), ("Enter", "done"), ("Esc", "clear")];
        }
        let is_filtered = !self.query().is_empty();
        usual.push(if is_filtered { ("Esc", "show all") } else { ("/", "search") });
        usual.extend([("Tab", "next tab"), ("Q", "quit"), ("?", "help")]);
        usual
    }

    /// Draws the search if there is one, and returns the rest of `area`.
    pub fn draw_search(&self, frame: &mut Frame, area: Rect, has_focus: bool) -> Rect {
        if !self.is_typing && self.query().is_empty() {
            return area;
        }
        let [line, rest] =
            area.layout(&Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]));
        let [label, field] =
            line.layout(&Layout::horizontal([Constraint::Length(10), Constraint::Fill(1)]));
        frame.render_widget("  Search:".fg(ACCENT).bold(), label);
        self.query.draw(frame, field, has_focus && self.is_typing);
        rest
    }

    pub fn draw<const N: usize>(
        &mut self,
        frame: &mut Frame,
        area: Rect,
        table: &Table<N>,
        cells: impl Fn(usize) -> [Cell; N],
    ) {
        let mut places = area.rows();
        places.next().into_iter().for_each(|place| table.draw_headings(frame, place));
        self.height = usize::from(area.height).saturating_sub(1).max(1);
        let lowest = self.selected.min(self.rows.len().saturating_sub(self.height));
        self.top = self.top.min(lowest).max((self.selected + 1).saturating_sub(self.height));
        for (place, (row, (index, _))) in places.zip(self.rows.iter().enumerate().skip(self.top)) {
            table.draw_row(frame, place, cells(*index), row == self.selected);
        }
    }
}

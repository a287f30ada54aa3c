//! Lines in a frame, which wrap and scroll.

use plugpen_host::manifest::text;
use plugpen_host::wording::{Line, Tone};
use ratatui::Frame;
use ratatui::buffer::CellWidth;
use ratatui::layout::{Constraint, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::Line as Row;
use ratatui::widgets::{Block, BorderType, Clear, Padding, Paragraph};

use super::{ACCENT, clip, style};
use crate::input::Input;

const DIALOG_WIDTH: u16 = 70;
/// The border and the padding of both sides.
const SIDES: u16 = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Whole,
    /// In the middle, and no higher than its lines.
    Dialog,
}

pub struct Page {
    title: String,
    shape: Shape,
    lines: Vec<Line>,
    /// The lines as they wrap, and at which width.
    wrapped: (Vec<Row<'static>>, Option<u16>),
    top: usize,
    height: usize,
    pub is_alarming: bool,
}

impl Page {
    pub fn new(shape: Shape, title: impl Into<String>, lines: Vec<Line>) -> Self {
        let (wrapped, top, height, is_alarming) = Default::default();
        Self { title: title.into(), shape, lines, wrapped, top, height, is_alarming }
    }

    pub fn set_lines(&mut self, lines: Vec<Line>) {
        (self.lines, self.wrapped.1) = (lines, None);
    }

    /// Whether `input` was a key that scrolls.
    pub fn scroll(&mut self, input: &Input) -> bool {
        input.movement(self.height).map(|rows| self.scroll_by(rows)).is_some()
    }

    /// Drawing brings it back from beyond the end.
    pub fn scroll_by(&mut self, rows: isize) {
        self.top = self.top.saturating_add_signed(rows);
    }

    pub fn scrolls(&self) -> bool {
        self.wrapped.0.len() > self.height
    }

    pub fn shows_end(&self) -> bool {
        self.top.saturating_add(self.height) >= self.wrapped.0.len()
    }

    /// Keeps `spare` rows free beneath the lines, and returns them.
    pub fn draw(&mut self, frame: &mut Frame, area: Rect, spare: u16) -> Rect {
        let is_dialog = self.shape == Shape::Dialog;
        let width = if is_dialog { area.width.min(DIALOG_WIDTH) } else { area.width };
        if self.wrapped.1 != Some(width) {
            let rows = self.lines.iter().flat_map(|line| rows_of(line, width - SIDES));
            self.wrapped = (rows.collect(), Some(width));
        }
        let rows = &self.wrapped.0;
        let needed = (rows.len() + usize::from(spare) + 2).min(area.height.into()) as u16;
        let height = if is_dialog { needed } else { area.height };
        frame.buffer_mut().set_style(area, Style::new().dim().not_bold().not_reversed());
        let area = area.centered(Constraint::Length(width), Constraint::Length(height));
        self.height = height.saturating_sub(spare + 2).into();
        self.top = self.top.min(rows.len().saturating_sub(self.height));
        let end = rows.len().min(self.top + self.height);

        let border = if self.is_alarming { Style::new().red() } else { Style::new().fg(ACCENT) };
        let mut block = Block::bordered()
            .border_type(BorderType::Rounded)
            .border_style(border)
            .padding(Padding::horizontal(1))
            .title(format!(" {} ", clip(&self.title, width - SIDES)).bold());
        if self.scrolls() {
            let more = if end < rows.len() { " ↓" } else { "" };
            let place = format!(" {}-{end} of {}{more} ", self.top + 1, rows.len());
            block = block.title_bottom(Row::from(place).right_aligned());
        }
        let inner = block.inner(area);
        clear(frame, area);
        frame.render_widget(Paragraph::new(rows[self.top..end].to_vec()).block(block), area);
        let spare = spare.min(inner.height);
        Rect { y: inner.bottom() - spare, height: spare, ..inner }
    }
}

/// A wide character just to the left would cover the border, so it goes too.
fn clear(frame: &mut Frame, area: Rect) {
    frame.render_widget(Clear, area);
    for y in area.top()..area.bottom() {
        let left = frame.buffer_mut().cell_mut((area.x.saturating_sub(1), y));
        if let Some(cell) = left.filter(|cell| cell.symbol().cell_width() > 1) {
            cell.set_symbol(" ");
        }
    }
}

/// `line` as rows of at most `width` cells, with nothing cut off.
pub fn rows_of(line: &Line, width: u16) -> Vec<Row<'static>> {
    let fits = |rows: &Vec<String>| rows.iter().all(|row| row.cell_width() <= width);
    // Wrapping counts characters, and some sequences of them are drawn wider than their sum.
    let mut attempts = [width, width / 2].into_iter().map(|width| line.rows(width.into()));
    let rows = attempts.find(fits).unwrap_or_else(|| line.rows(0));
    rows.into_iter().map(|row| Row::styled(row, style(line.tone))).collect()
}

/// As many of the lines as fit, with no frame.
pub fn draw_lines(frame: &mut Frame, area: Rect, lines: &[Line]) {
    let rows = lines.iter().flat_map(|line| rows_of(line, area.width));
    frame.render_widget(Paragraph::new(rows.take(area.height.into()).collect::<Vec<_>>()), area);
}

pub fn error_lines(error: &anyhow::Error) -> Vec<Line> {
    const MAX_BYTES: usize = 64 << 10;
    let words = format!("{error:#}");
    text::head(&words, MAX_BYTES)
        .lines()
        .map(|line| Line::new("error: ", line, Tone::Plain))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_text_wraps_within_its_width_and_loses_nothing() {
        for unit in ["字", "\u{2764}\u{FE0F}", "ｶﾞ", "e\u{301}"] {
            let words = unit.repeat(90) + "end";
            let rows = rows_of(&Line::new("  - ", &words, Tone::Plain), 74);
            let rows: Vec<_> = rows.iter().map(ToString::to_string).collect();
            assert!(rows.iter().all(|row| row.cell_width() <= 74), "{rows:?}");
            assert_eq!(rows.iter().map(|row| &row[4..]).collect::<String>(), words);
        }
    }
}

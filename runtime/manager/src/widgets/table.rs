//! Columns that are measured in the terminal's cells.

use plugpen_host::manifest::text;
use plugpen_host::wording::{Tone, summary};
use ratatui::Frame;
use ratatui::buffer::CellWidth;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;
use unicode_truncate::UnicodeTruncateStr;

use super::style;

const GAP: u16 = 2;
const MARKER: &str = "› ";
/// More than any window shows of one line.
const MAX_BYTES: usize = 2048;

pub type Cell = (String, Tone);

pub struct Table<const N: usize> {
    pub headings: [&'static str; N],
    /// A column of width 0 is left out.
    pub widths: [u16; N],
}

impl<const N: usize> Table<N> {
    /// Drops the columns in `expendable`, in that order, until the rest fit in `width`. Then
    /// `growing` gets what is left over.
    pub fn fit(mut self, width: u16, expendable: &[usize], growing: &[usize]) -> Self {
        for column in expendable {
            if self.width() > width {
                self.widths[*column] = 0;
            }
        }
        if let Some(&column) = growing.iter().find(|column| self.widths[**column] > 0) {
            self.widths[column] = (self.widths[column] + width).saturating_sub(self.width());
        }
        self
    }

    fn width(&self) -> u16 {
        self.widths.iter().filter(|width| **width > 0).map(|width| width + GAP).sum()
    }

    pub fn draw_headings(&self, frame: &mut Frame, area: Rect) {
        self.draw_row(frame, area, self.headings.map(|it| (it.into(), Tone::Faint)), false);
    }

    pub fn draw_row(&self, frame: &mut Frame, area: Rect, cells: [Cell; N], is_selected: bool) {
        if is_selected {
            frame.render_widget(MARKER, area);
        }
        let mut x = area.x + GAP;
        for ((words, tone), width) in cells.into_iter().zip(self.widths).filter(|it| it.1 > 0) {
            let words = clip(&summary(text::head(&words, MAX_BYTES)), width);
            // In reverse, each colour would be a block of its own.
            let tone = if is_selected && tone != Tone::Danger { Tone::Plain } else { tone };
            let place = Rect { x, width, ..area }.intersection(area);
            frame.render_widget(Span::styled(words, style(tone)), place);
            x += width + GAP;
        }
        if is_selected {
            frame.buffer_mut().set_style(area, Style::new().reversed());
        }
    }
}

/// `words` as text of at most `width` cells, which ends in an ellipsis if there was more.
pub fn clip(words: &str, width: u16) -> String {
    let words = text::line(text::head(words, MAX_BYTES));
    match words.cell_width() <= width {
        true => words.into(),
        false => format!("{}…", words.unicode_truncate(width.saturating_sub(1).into()).0),
    }
}

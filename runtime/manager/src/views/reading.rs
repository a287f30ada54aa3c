//! Text to read: details, a log, a report, an error.

use anyhow::Result;
use plugpen_host::Host;
use plugpen_host::wording::{self, Line, Tone};
use plugpen_review::Report;
use plugpen_review::render::{Length, report_lines};
use ratatui::Frame;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::Rect;

use super::live::Live;
use super::{Action, View};
use crate::input::Input;
use crate::state::State;
use crate::widgets::{Hint, Page, Shape, error_lines};
use crate::work::Work;

/// The end of a log, which wraps without a pause.
const LOG_BYTES: usize = 256 << 10;

pub struct Reading {
    page: Page,
    source: Option<Live<Vec<Line>>>,
    starts_at_end: bool,
}

impl From<Page> for Reading {
    fn from(page: Page) -> Self {
        Self { page, source: None, starts_at_end: false }
    }
}

impl Reading {
    pub fn page(title: &str, lines: Vec<Line>) -> Self {
        Page::new(Shape::Whole, title, lines).into()
    }

    pub fn dialog(title: &str, lines: Vec<Line>) -> Self {
        Page::new(Shape::Dialog, title, lines).into()
    }

    pub fn error(error: &anyhow::Error) -> Self {
        let mut dialog = Self::dialog("That did not work", error_lines(error));
        dialog.page.is_alarming = true;
        dialog
    }

    pub fn report(report: &Report) -> Self {
        Self::page("Whole review", report_lines(report, Length::All))
    }

    pub fn details(work: &Work, id: &str) -> Self {
        let source = Live::new(work, id, |host, id| Ok(wording::details(&host.info(id)?)));
        Self { source: Some(source), ..Self::page("Details", Vec::new()) }
    }

    pub fn log(work: &Work, id: &str) -> Self {
        let empty = Self::page(&format!("Log of {id}"), Vec::new());
        Self { source: Some(Live::new(work, id, log_lines)), starts_at_end: true, ..empty }
    }
}

fn log_lines(host: &Host, id: &str) -> Result<Vec<Line>> {
    let log = host.log(id)?;
    let start = log.ceil_char_boundary(log.len().saturating_sub(LOG_BYTES));
    let note = match (log.is_empty(), start) {
        (true, _) => Some("It has logged nothing.".into()),
        (false, 0) => None,
        (false, _) => Some(format!("`plugpen logs {id}` also has what came before this.")),
    };
    // A line that was cut would start with the plugin's words, and not with its time.
    let lines = log[start..].lines().skip(usize::from(start > 0)).map(Line::plain);
    Ok(note.map(|note| Line::new("", &note, Tone::Faint)).into_iter().chain(lines).collect())
}

impl View for Reading {
    fn draw(&mut self, frame: &mut Frame, area: Rect, _: &State, _: bool) {
        self.page.draw(frame, area, 0);
    }

    fn hints(&self, _: &State) -> Vec<Hint> {
        let scroll = self.page.scrolls().then_some(("↑↓", "scroll"));
        let again = self.source.as_ref().map(|_| ("R", "read again"));
        scroll.into_iter().chain(again).chain([("Esc", "back")]).collect()
    }

    fn press(&mut self, input: &Input, state: &mut State) -> Action {
        match input.command() {
            KeyCode::Esc | KeyCode::Enter | KeyCode::Char('q') => return Action::Close,
            KeyCode::Char('r') => self.refresh(state),
            _ => drop(self.page.scroll(input)),
        }
        Action::Stay
    }

    fn advance(&mut self, _: &mut State) -> Action {
        if let Some(read) = self.source.as_mut().and_then(Live::finished) {
            if self.starts_at_end && self.page.shows_end() {
                self.page.scroll_by(isize::MAX);
            }
            self.page.set_lines(read.unwrap_or_else(|error| error_lines(&error)));
        }
        Action::Stay
    }

    fn refresh(&mut self, state: &State) {
        self.source.iter_mut().for_each(|source| source.read_again(&state.work));
    }
}

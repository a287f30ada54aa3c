//! Progress of slow work, which Esc cancels.

use std::time::{Duration, Instant};

use anyhow::Result;
use plugpen_host::wording::{self, Line};
use plugpen_host::{Download, Host, Stage};
use ratatui::Frame;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line as Row;

use super::{Action, Reading, View};
use crate::input::Input;
use crate::state::State;
use crate::widgets::{ACCENT, Hint, Page, Shape, next_spin, spinning};
use crate::work::{Progress, Task, Work};

/// Quicker work is over before a dialog could be read, and would only make the screen flash.
const UNNOTICED: Duration = Duration::from_millis(100);

pub struct Waiting {
    page: Page,
    first_words: &'static str,
    progress: Option<Progress>,
    start: Instant,
    task: Task<Result<Action>>,
}

impl Waiting {
    pub const REVIEWING: &str = "Reviewing it";

    /// `first_words` stand until the host reports progress. What `job` returns is done afterwards.
    pub fn open(
        work: &Work,
        title: &str,
        first_words: &'static str,
        job: impl AsyncFnOnce(Host) -> Result<Action> + Send + 'static,
    ) -> Action {
        work.take_progress();
        let (page, start) = (Page::new(Shape::Dialog, title, Vec::new()), Instant::now());
        Action::open(Self { page, first_words, progress: None, start, task: work.start(job) })
    }

    fn words(&self) -> String {
        match self.progress {
            None => self.first_words.into(),
            Some(Progress::Download(download)) => wording::downloading(download),
            Some(Progress::Stage(Stage::Copying)) => "Copying its files".into(),
            Some(Progress::Stage(Stage::Compiling)) => "Compiling its component".into(),
            Some(Progress::Stage(Stage::Reviewing)) => Self::REVIEWING.into(),
        }
    }
}

impl View for Waiting {
    fn draw(&mut self, frame: &mut Frame, area: Rect, state: &State, _: bool) {
        self.progress = state.work.take_progress().or(self.progress);
        if self.start.elapsed() < UNNOTICED {
            return;
        }
        self.page
            .set_lines(vec![Line::plain(""), Line::plain(&spinning(&self.words(), self.start))]);
        let bar = self.page.draw(frame, area, 1);
        if let Some(Progress::Download(Download { received, total: Some(total @ 1..) })) =
            self.progress
        {
            let done = (received.min(total) * u64::from(bar.width) / total) as usize;
            let parts =
                ["━".repeat(done).fg(ACCENT), "─".repeat(usize::from(bar.width) - done).dim()];
            frame.render_widget(Row::from_iter(parts), bar);
        }
    }

    fn hints(&self, _: &State) -> Vec<Hint> {
        vec![("Esc", "cancel")]
    }

    fn press(&mut self, input: &Input, _: &mut State) -> Action {
        if input.command() == KeyCode::Esc { Action::declined() } else { Action::Stay }
    }

    fn advance(&mut self, _: &mut State) -> Action {
        let Some(result) = self.task.finished() else { return Action::Stay };
        Action::CloseAnd(result.unwrap_or_else(|error| Action::open(Reading::error(&error))).into())
    }

    fn next_frame(&self, _: &State) -> Option<Instant> {
        Some(next_spin())
    }
}

//! Asks before a removal or a rollback.

use std::time::Instant;

use plugpen_host::Overview;
use plugpen_host::manage::Earlier;
use plugpen_host::wording::{self, Line};
use ratatui::Frame;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::Rect;

use super::{Action, View};
use crate::changes::Change;
use crate::input::Input;
use crate::state::State;
use crate::widgets::{Guard, Hint, Page, Shape, draw_hints};

pub struct Question {
    page: Page,
    answers: Vec<(Hint, Change)>,
    guard: Guard,
}

impl Question {
    pub fn removal(id: &str) -> Self {
        let lines = [
            "Your grants and your consent go with it.",
            "Its settings, secrets and storage stay, unless you purge them too.",
        ];
        let answer = |hint, purge| (hint, Change::Remove { id: id.into(), purge });
        let answers = vec![answer(("Y", "remove"), false), answer(("P", "remove and purge"), true)];
        Self::new(wording::removal(id, false), lines.map(Line::plain).into(), answers)
    }

    /// `None` if it has no earlier version.
    pub fn rollback(plugin: &Overview) -> Option<Self> {
        let (id, Earlier { version, access, digest, .. }) =
            (&plugin.summary.id, plugin.previous.as_ref()?);
        let earlier = wording::title(id, version.as_deref());
        let lines = vec![
            Line::plain(&format!("It returns to {earlier}, with the consent that you gave then.")),
            wording::access(*access, ""),
        ];
        let answers =
            vec![(("Y", "roll back"), Change::RollBack { id: id.clone(), digest: digest.clone() })];
        Some(Self::new(format!("Roll back {id}?"), lines, answers))
    }

    fn new(title: String, lines: Vec<Line>, answers: Vec<(Hint, Change)>) -> Self {
        Self { page: Page::new(Shape::Dialog, title, lines), answers, guard: Guard::default() }
    }
}

impl View for Question {
    fn draw(&mut self, frame: &mut Frame, area: Rect, state: &State, has_focus: bool) {
        let spare = self.page.draw(frame, area, 2);
        self.guard.see(has_focus);
        draw_hints(frame, Rect { y: spare.bottom() - 1, height: 1, ..spare }, &self.hints(state));
    }

    fn hints(&self, _: &State) -> Vec<Hint> {
        let answers = self.answers.iter().map(|(hint, _)| *hint).filter(|_| self.guard.is_open());
        answers.chain([("Esc", "cancel")]).collect()
    }

    fn press(&mut self, input: &Input, state: &mut State) -> Action {
        let letter = input.command().as_char();
        if matches!(input.command(), KeyCode::Esc | KeyCode::Char('n' | 'q')) {
            return Action::declined();
        }
        if self.page.scroll(input) || !self.guard.admits(input) {
            return Action::Stay;
        }
        let is_chosen =
            |((key, _), _): &(Hint, Change)| key.to_lowercase().chars().next() == letter;
        let Some(chosen) = self.answers.iter().position(is_chosen) else { return Action::Stay };
        state.work.change(self.answers.swap_remove(chosen).1);
        Action::Close
    }

    fn next_frame(&self, _: &State) -> Option<Instant> {
        self.guard.opens_at()
    }
}

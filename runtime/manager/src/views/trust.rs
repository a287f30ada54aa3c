//! The second question for full access, which no single key answers.

use plugpen_host::Consent;
use plugpen_host::manifest::AccessLevel;
use plugpen_host::wording::{self, Line};
use ratatui::Frame;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Stylize;

use super::offer::Offer;
use super::{Action, View};
use crate::input::Input;
use crate::state::State;
use crate::widgets::{Field, Hint, Page, Shape};

const WORD: &str = "trust";

pub struct Trust {
    offer: Offer,
    page: Page,
    answer: Field,
    was_refused: bool,
}

impl Trust {
    pub fn new(question: &str, offer: Offer) -> Self {
        let lines = vec![wording::access(AccessLevel::Full, ""), Line::plain(question)];
        let mut page = Page::new(Shape::Dialog, "This is not a sandbox", lines);
        page.is_alarming = true;
        Self { offer, page, answer: Field::default(), was_refused: false }
    }
}

impl View for Trust {
    fn draw(&mut self, frame: &mut Frame, area: Rect, _: &State, has_focus: bool) {
        let spare = self.page.draw(frame, area, 2);
        let row = Rect { y: spare.bottom() - 1, height: 1, ..spare };
        let prompt = format!("Type {WORD} to agree: ");
        let columns = [Constraint::Length(prompt.len() as u16), Constraint::Fill(1)];
        let [label, field] = row.layout(&Layout::horizontal(columns));
        frame.render_widget(prompt.bold(), label);
        self.answer.draw(frame, field, has_focus);
    }

    fn hints(&self, _: &State) -> Vec<Hint> {
        let advice =
            self.was_refused.then_some(("", "Type the word itself; pasting does not count."));
        advice.into_iter().chain([("Enter", "agree"), ("Esc", "cancel")]).collect()
    }

    fn press(&mut self, input: &Input, state: &mut State) -> Action {
        self.was_refused = false;
        match input.command() {
            KeyCode::Esc => return Action::declined(),
            KeyCode::Enter
                if input.is_alone() && self.answer.value().eq_ignore_ascii_case(WORD) =>
            {
                return self.offer.accept(Consent::Trusted, &mut state.work);
            }
            KeyCode::Up | KeyCode::Down => drop(self.page.scroll(input)),
            key if key == KeyCode::Enter || matches!(input, Input::Paste(_)) => {
                self.was_refused = true
            }
            _ => self.answer.edit(input),
        }
        Action::Stay
    }
}

//! The preview of an install or an update, and the user's consent to it.

use std::time::Instant;

use plugpen_host::manifest::AccessLevel;
use plugpen_host::wording::{self, Line, Tone};
use plugpen_host::{Consent, Preview, Wanted};
use ratatui::Frame;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::Rect;

use super::offer::{Offer, question};
use super::trust::Trust;
use super::{Action, Reading, View, Waiting};
use crate::input::Input;
use crate::state::State;
use crate::widgets::{Guard, Hint, Page, Shape};
use crate::work::Work;

const FETCHING: &str = "Fetching it";

pub struct Review {
    offer: Offer,
    is_update: bool,
    page: Page,
    /// What it asks for comes last, so there is no consent before the end has been shown.
    was_read: bool,
    guard: Guard,
}

impl Review {
    pub fn install(work: &Work, wanted: Wanted) -> Action {
        let title = wanted.source.clone();
        Waiting::open(work, &title, FETCHING, async move |host| {
            Ok(Self::open(host.preview(wanted).await?))
        })
    }

    pub fn update(work: &Work, id: &str) -> Action {
        let own_id = id.to_owned();
        Waiting::open(work, id, FETCHING, async move |host| {
            Ok(Self::open(host.preview_update(&own_id).await?))
        })
    }

    fn open(preview: Preview) -> Action {
        if preview.difference.unchanged {
            return Action::Say(wording::up_to_date(preview.metadata.id.as_str()));
        }
        let (is_update, is_full) =
            (preview.difference.is_update, preview.access == AccessLevel::Full);
        let title = match (is_full, is_update) {
            (true, _) => "Review: FULL ACCESS, not a sandbox",
            (false, true) => "Review the update",
            (false, false) => "Review",
        };
        let mut lines = wording::preview(&preview, "The key V");
        lines.push(Line::plain(""));
        lines.push(Line::new("", &question(&preview, Consent::Given), Tone::Heading));
        let mut page = Page::new(Shape::Whole, title, lines);
        page.is_alarming = is_full;
        let offer = Offer { preview: Some(preview.into()), on_in: None };
        Action::open(Self { offer, is_update, page, was_read: false, guard: Guard::default() })
    }
}

impl View for Review {
    fn draw(&mut self, frame: &mut Frame, area: Rect, _: &State, has_focus: bool) {
        self.page.draw(frame, area, 0);
        self.was_read |= has_focus && self.page.shows_end();
        self.guard.see(has_focus && self.was_read);
    }

    fn hints(&self, _: &State) -> Vec<Hint> {
        let answers: &[Hint] = match (self.guard.is_open(), self.is_update) {
            _ if !self.was_read => &[("↓ PgDn", "read to the end to answer")],
            (false, _) => &[],
            (true, true) => &[("Y", "update")],
            (true, false) => &[("Y", "install"), ("E", "install and turn on"), ("S", "scope")],
        };
        [answers, &[("V", "whole review"), ("Esc", "cancel")]].concat()
    }

    fn press(&mut self, input: &Input, state: &mut State) -> Action {
        let Some(preview) = &self.offer.preview else { return Action::Close };
        match input.command() {
            KeyCode::Esc | KeyCode::Char('n' | 'q') => return Action::declined(),
            KeyCode::Char('s') => state.next_scope(),
            KeyCode::Char('v') => {
                let reviewing = state.work.host.review_preview(preview);
                let id = preview.metadata.id.as_str();
                return Waiting::open(&state.work, id, Waiting::REVIEWING, async move |_| {
                    Ok(Action::open(Reading::report(&reviewing.await?)))
                });
            }
            _ if self.page.scroll(input) || !self.guard.admits(input) => {}
            KeyCode::Char(key @ ('y' | 'e')) if key == 'y' || !self.is_update => {
                self.offer.on_in = (key == 'e').then_some(state.scope);
                return match preview.difference.needs() {
                    Consent::Trusted => {
                        let question = question(preview, Consent::Trusted);
                        let trust = Trust::new(&question, std::mem::take(&mut self.offer));
                        Action::CloseAnd(Action::open(trust).into())
                    }
                    needed => self.offer.accept(needed, &mut state.work),
                };
            }
            _ => {}
        }
        Action::Stay
    }

    fn next_frame(&self, _: &State) -> Option<Instant> {
        self.guard.opens_at()
    }
}

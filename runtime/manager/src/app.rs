//! The tabs and the views that lie over them, and which of these gets each event.

use std::time::Instant;

use anyhow::Result;
use plugpen_host::Overview;
use plugpen_host::wording::{Line, Tone};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Size};
use ratatui::widgets::{Paragraph, Wrap};

use crate::changes::Outcome;
use crate::input::Input;
use crate::state::State;
use crate::tabs::Tabs;
use crate::views::{Action, Reading, View};
use crate::widgets::{draw_hints, rows_of};

const MIN_SIZE: Size = Size::new(40, 10);
const MAX_NOTICE_ROWS: usize = 2;

pub struct App {
    pub state: State,
    pub is_closed: bool,
    tabs: Tabs,
    views: Vec<Box<dyn View>>,
    /// Nobody may answer what they cannot see.
    is_too_small: bool,
}

impl App {
    pub fn new(state: State) -> Self {
        let tabs = Tabs::new(&state);
        Self { state, is_closed: false, tabs, views: Vec::new(), is_too_small: false }
    }

    pub fn draw(&mut self, frame: &mut Frame) {
        let (area, Self { state, tabs, views, .. }) = (frame.area(), &mut *self);
        if area.width < MIN_SIZE.width || area.height < MIN_SIZE.height {
            let words = format!("plugpen needs a window of {MIN_SIZE}. Ctrl-C quits.");
            frame.render_widget(Paragraph::new(words).wrap(Wrap { trim: true }), area);
            self.is_too_small = true;
            return;
        }
        let inner = area.inner(Margin::new(1, 0));
        let notice = match state.work.is_changing() {
            true => Line::new("", "Saving…", Tone::Faint),
            false => Line::new("", &state.notice, Tone::Added),
        };
        let mut notice = rows_of(&notice, inner.width);
        notice.truncate(MAX_NOTICE_ROWS);
        let [header, body, said, keys] = inner.layout(&Layout::vertical([
            Constraint::Length(2),
            Constraint::Fill(1),
            Constraint::Length(notice.len() as u16),
            Constraint::Length(1),
        ]));
        tabs.draw_header(frame, header, state);
        tabs.draw(frame, body, state, views.is_empty());
        let count = views.len();
        for (index, view) in views.iter_mut().enumerate() {
            view.draw(frame, body, state, index + 1 == count);
        }
        frame.render_widget(Paragraph::new(notice), said);
        draw_hints(frame, keys, &self.top().hints(&self.state));
        self.is_too_small = false;
    }

    /// When the screen changes without any event.
    pub fn next_frame(&self) -> Option<Instant> {
        self.top().next_frame(&self.state).filter(|_| !self.is_too_small)
    }

    pub fn press(&mut self, input: &Input) {
        if self.is_too_small {
            return;
        }
        self.state.notice.clear();
        let action = match self.views.last_mut() {
            Some(view) => view.press(input, &mut self.state),
            None => self.tabs.press(input, &mut self.state),
        };
        self.perform(action);
    }

    /// Takes the results of tasks that have ended.
    pub fn advance(&mut self) {
        if self.state.market.advance() {
            self.tabs.refresh(&self.state);
        }
        if let Some(view) = self.views.last_mut() {
            let action = view.advance(&mut self.state);
            self.perform(action);
        }
    }

    pub fn show_plugins(&mut self, plugins: Result<Vec<Overview>>) {
        (self.state.plugins, self.state.damage) = match plugins {
            Ok(plugins) => (plugins, None),
            Err(error) => (Vec::new(), Some(error)),
        };
        self.tabs.refresh(&self.state);
        self.views.iter_mut().for_each(|view| view.refresh(&self.state));
    }

    pub fn report(&mut self, outcome: Result<Outcome>) {
        self.state.work.count_change();
        match outcome {
            Err(error) => self.views.push(Box::new(Reading::error(&error))),
            Ok(Outcome { words, shortfalls, installed }) => {
                installed.iter().for_each(|id| self.tabs.reveal(id, &self.state));
                if !shortfalls.is_empty() {
                    let lines = shortfalls.iter().map(|line| Line::plain(line)).collect();
                    self.views.push(Box::new(Reading::dialog("Before it works", lines)));
                }
                self.state.notice = words;
            }
        }
    }

    fn perform(&mut self, action: Action) {
        match action {
            Action::Stay => {}
            Action::Open(view) => self.views.push(view),
            Action::Close => self.is_closed = self.views.pop().is_none(),
            Action::Say(words) => self.state.notice = words,
            Action::Browse(marketplace) => {
                self.state.market.choose(marketplace);
                self.tabs.browse(&self.state);
            }
            Action::CloseAnd(next) => {
                self.views.pop();
                self.perform(*next);
            }
        }
    }

    fn top(&self) -> &dyn View {
        self.views.last().map_or(&self.tabs, |view| &**view)
    }
}

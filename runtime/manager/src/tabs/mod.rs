//! The four tabs, and the keys that they share.

mod custom;
mod header;
mod installed;
mod listed;

use std::time::Instant;

use plugpen_host::Tier;
use plugpen_host::wording::Line;
use ratatui::Frame;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::{Constraint, Layout, Margin, Rect};

use self::custom::Custom;
use self::installed::Installed;
use self::listed::Listed;
use crate::input::Input;
use crate::state::State;
use crate::views::{Action, View, help};
use crate::widgets::{Hint, draw_lines};

const NAMES: [&str; 4] = ["Installed", "Official", "Curated", "Custom"];
const INSTALLED: usize = 0;
const OFFICIAL: usize = 1;
const CURATED: usize = 2;
const CUSTOM: usize = 3;

/// The rule and the rows that describe the selection, which a low window goes without.
const PANE_HEIGHT: u16 = 5;

pub struct Tabs {
    current: usize,
    installed: Installed,
    official: Listed,
    curated: Listed,
    custom: Custom,
}

impl Tabs {
    pub fn new(state: &State) -> Self {
        let mut tabs = Self {
            current: INSTALLED,
            installed: Installed::default(),
            official: Listed::new(&[Tier::Official]),
            curated: Listed::new(&[Tier::Curated, Tier::ThirdParty]),
            custom: Custom::default(),
        };
        tabs.refresh(state);
        tabs
    }

    pub fn draw_header(&self, frame: &mut Frame, area: Rect, state: &State) {
        let listed = [&self.official, &self.curated].map(|tab| tab.count(state));
        let counts = [Some(state.plugins.len()), listed[0], listed[1], None];
        header::draw(frame, area, state, self.current, counts);
    }

    /// Selects a plugin that has just been installed. The form has then done its job.
    pub fn reveal(&mut self, id: &str, state: &State) {
        if self.current == CUSTOM {
            (self.current, self.custom) = (INSTALLED, Custom::default());
        }
        self.installed.reveal(id, state);
    }

    /// Shows a marketplace that the user has named.
    pub fn browse(&mut self, state: &State) {
        self.refresh(state);
        self.current = if self.official.count(state) == Some(0) { CURATED } else { OFFICIAL };
    }

    fn tab(&self) -> &dyn View {
        [&self.installed as &dyn View, &self.official, &self.curated, &self.custom][self.current]
    }

    fn tab_mut(&mut self) -> &mut dyn View {
        match self.current {
            INSTALLED => &mut self.installed,
            OFFICIAL => &mut self.official,
            CURATED => &mut self.curated,
            _ => &mut self.custom,
        }
    }

    fn turn(&mut self, steps: usize, state: &mut State) -> Action {
        self.current = (self.current + steps) % NAMES.len();
        if matches!(self.current, OFFICIAL | CURATED) {
            state.market.load_once(&state.work);
        }
        Action::Stay
    }
}

impl View for Tabs {
    fn draw(&mut self, frame: &mut Frame, area: Rect, state: &State, has_focus: bool) {
        self.tab_mut().draw(frame, area, state, has_focus);
    }

    fn hints(&self, state: &State) -> Vec<Hint> {
        self.tab().hints(state)
    }

    fn press(&mut self, input: &Input, state: &mut State) -> Action {
        match input.command() {
            KeyCode::Tab => self.turn(1, state),
            KeyCode::BackTab => self.turn(NAMES.len() - 1, state),
            KeyCode::F(1) => Action::open(help()),
            // Quitting would lose what was typed.
            KeyCode::Esc if self.current == CUSTOM => self.turn(1, state),
            _ => self.tab_mut().press(input, state),
        }
    }

    fn refresh(&mut self, state: &State) {
        self.installed.refresh(state);
        self.official.refresh(state);
        self.curated.refresh(state);
    }

    fn next_frame(&self, state: &State) -> Option<Instant> {
        self.tab().next_frame(state)
    }
}

/// What a key does in any list that has no other use for it.
fn press_in_list(input: &Input, state: &mut State) -> Action {
    match input.command() {
        KeyCode::Esc | KeyCode::Char('q') => return Action::Close,
        KeyCode::Char('?') => return Action::open(help()),
        KeyCode::Char('s') => state.next_scope(),
        _ => {}
    }
    Action::Stay
}

/// Describes the selection at the foot of `area`, and returns the rest.
fn draw_pane(frame: &mut Frame, area: Rect, place: &str, lines: &[Line]) -> Rect {
    let height = if area.height >= 2 * PANE_HEIGHT { PANE_HEIGHT } else { 1 };
    let rows = [Constraint::Fill(1), Constraint::Length(1), Constraint::Length(height - 1)];
    let [rest, rule, pane] = area.layout(&Layout::vertical(rows));
    header::draw_rule(frame, rule, place);
    draw_lines(frame, pane, lines);
    rest
}

/// Says why there is no list.
fn draw_instead(frame: &mut Frame, area: Rect, lines: &[Line]) {
    draw_lines(frame, area.inner(Margin::new(2, 1)), lines);
}

fn no_match() -> Line {
    Line::plain("Nothing here matches. Esc shows all again.")
}

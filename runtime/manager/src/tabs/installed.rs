//! The Installed tab.

use plugpen_host::manifest::{AccessLevel, text};
use plugpen_host::wording::{self, Line, Tone};
use plugpen_host::{Overview, Scope};
use ratatui::Frame;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::Rect;

use super::{draw_instead, draw_pane, no_match, press_in_list};
use crate::changes::Change;
use crate::input::Input;
use crate::state::State;
use crate::views::{Action, Question, Reading, Review, Servers, View, Waiting};
use crate::widgets::{Cell, Hint, Picker, Table, error_lines};

#[derive(Default)]
pub struct Installed {
    picker: Picker,
}

impl Installed {
    pub fn reveal(&mut self, id: &str, state: &State) {
        if !self.picker.select(id) {
            self.picker.end_search();
            self.refresh(state);
            self.picker.select(id);
        }
    }

    fn selected<'a>(&self, state: &'a State) -> Option<&'a Overview> {
        state.plugins.get(self.picker.selected()?)
    }
}

impl View for Installed {
    fn draw(&mut self, frame: &mut Frame, area: Rect, state: &State, has_focus: bool) {
        let area = self.picker.draw_search(frame, area, has_focus);
        let Some(plugin) = self.selected(state) else {
            return draw_instead(frame, area, &why_empty(state));
        };
        let area = draw_pane(frame, area, &self.picker.place(), &pane(plugin, state));
        let scope = match state.scope {
            Scope::Global => "GLOBAL",
            Scope::Workspace => "WORKSPACE",
            Scope::Session => "SESSION",
        };
        let table = Table {
            headings: ["HERE", "PLUGIN", "VERSION", "ACCESS", scope, "DESCRIPTION"],
            widths: [5, 18, 15, 16, 9, 30],
        };
        let table = table.fit(area.width, &[5, 2, 4], &[5, 1]);
        self.picker.draw(frame, area, &table, |index| cells(&state.plugins[index], state));
    }

    fn hints(&self, state: &State) -> Vec<Hint> {
        let own = self.selected(state).map(|plugin| {
            let enter =
                if state.market.update_for(plugin).is_some() { "update" } else { "details" };
            vec![("Space", "on/off"), ("Enter", enter), ("D", "remove"), ("S", "scope")]
        });
        self.picker.hints(own.unwrap_or_default())
    }

    fn press(&mut self, input: &Input, state: &mut State) -> Action {
        if self.picker.search(input) {
            self.refresh(state);
            return Action::Stay;
        }
        if self.picker.step(input) {
            return Action::Stay;
        }
        if input.command() == KeyCode::Char('r') {
            state.work.change(Change::Reload);
            return Action::Stay;
        }
        let Some(plugin) = self.selected(state) else { return press_in_list(input, state) };
        let (id, scope, work) = (plugin.summary.id.clone(), state.scope, &state.work);
        let change = match input.command() {
            KeyCode::Char(' ') => Change::Flip { id, scope },
            KeyCode::Char('x') => Change::Reset { id, scope },
            KeyCode::Enter if state.market.update_for(plugin).is_some() => {
                return Review::update(work, &id);
            }
            KeyCode::Char('u') => return Review::update(work, &id),
            KeyCode::Enter | KeyCode::Char('i') => {
                return Action::open(Reading::details(work, &id));
            }
            KeyCode::Char('l') => return Action::open(Reading::log(work, &id)),
            KeyCode::Char('m') => return Action::open(Servers::new(work, &id)),
            KeyCode::Char('d') | KeyCode::Delete => return Action::open(Question::removal(&id)),
            KeyCode::Char('b') => {
                let none = || Action::Say(format!("{id} has no earlier version here."));
                return Question::rollback(plugin).map_or_else(none, Action::open);
            }
            KeyCode::Char('v') => {
                let name = format!("installed:{id}");
                return Waiting::open(work, &id, Waiting::REVIEWING, async move |host| {
                    Ok(Action::open(Reading::report(&host.review(name, None, None).await?)))
                });
            }
            _ => return press_in_list(input, state),
        };
        state.work.change(change);
        Action::Stay
    }

    fn refresh(&mut self, state: &State) {
        let is_found = |(_, plugin): &(usize, &Overview)| {
            let names = [&plugin.summary.id].into_iter().chain(&plugin.description);
            text::has_words(names.chain(&plugin.keywords), self.picker.query())
        };
        let found = state.plugins.iter().enumerate().filter(is_found);
        let rows = found.map(|(index, plugin)| (index, plugin.summary.id.clone())).collect();
        self.picker.fill(rows);
    }
}

fn why_empty(state: &State) -> Vec<Line> {
    match &state.damage {
        Some(error) => error_lines(error),
        None if state.plugins.is_empty() => vec![
            Line::new("", "No plugins are installed.", Tone::Heading),
            Line::plain("Tab leads to the marketplace, and to Custom for a folder or a URL."),
        ],
        None => vec![no_match()],
    }
}

fn cells(plugin: &Overview, state: &State) -> [Cell; 6] {
    let summary = &plugin.summary;
    let tone = |is_on| if is_on { Tone::Good } else { Tone::Faint };
    let version = summary.version.as_deref().unwrap_or("-");
    [
        (
            wording::state(summary).into(),
            if plugin.problem.is_some() { Tone::Danger } else { tone(summary.enabled) },
        ),
        (summary.id.clone(), Tone::Plain),
        match state.market.update_for(plugin) {
            Some(later) => (format!("{version} → {later}"), Tone::Caution),
            None => (version.into(), Tone::Plain),
        },
        match summary.access {
            AccessLevel::Full => ("FULL, no sandbox".into(), Tone::Danger),
            level => (level.to_string(), Tone::Plain),
        },
        match plugin.choice(state.scope) {
            Some(is_on) => ((if is_on { "on" } else { "off" }).into(), Tone::Plain),
            None => ("not set".into(), Tone::Faint),
        },
        (plugin.description.clone().unwrap_or_default(), Tone::Faint),
    ]
}

fn pane(plugin: &Overview, state: &State) -> Vec<Line> {
    let id = &plugin.summary.id;
    let mut lines = vec![Line::new("", &format!("{id} is {}.", plugin.reason), Tone::Heading)];
    let problem = plugin.problem.as_deref().and_then(|problem| problem.lines().next());
    lines.extend(problem.map(|problem| Line::new("error: ", problem, Tone::Danger)));
    lines.extend(state.market.update_for(plugin).map(|later| {
        let words =
            format!("{} is out. Enter reviews the update.", wording::title(id, Some(later)));
        Line::new("", &words, Tone::Caution)
    }));
    lines.extend(plugin.description.as_deref().map(wording::description));
    lines
}

//! One plugin's MCP servers and their switches.

use plugpen_host::proxy::{ServerInfo, ServerState};
use plugpen_host::wording::{Line, Tone};
use ratatui::Frame;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::{Constraint, Layout, Rect};

use super::live::Live;
use super::{Action, Reading, View};
use crate::changes::Change;
use crate::input::Input;
use crate::state::State;
use crate::widgets::{Cell, Hint, Page, Picker, Shape, Table, draw_lines};
use crate::work::Work;

const TABLE: Table<5> = Table {
    headings: ["SWITCH", "SERVER", "TRANSPORT", "STATE", "TOOLS"],
    widths: [6, 12, 9, 10, 5],
};

pub struct Servers {
    id: String,
    source: Live<Vec<ServerInfo>>,
    servers: Vec<ServerInfo>,
    picker: Picker,
    page: Page,
}

impl Servers {
    pub fn new(work: &Work, id: &str) -> Self {
        Self {
            id: id.into(),
            source: Live::new(work, id, |host, id| Ok(host.servers(Some(id))?)),
            servers: Vec::new(),
            picker: Picker::default(),
            page: Page::new(Shape::Whole, format!("MCP servers of {id}"), Vec::new()),
        }
    }

    fn selected(&self) -> Option<&ServerInfo> {
        self.servers.get(self.picker.selected()?)
    }
}

fn cells(server: &ServerInfo) -> [Cell; 5] {
    let tone = match server.state {
        ServerState::Failed | ServerState::NeedsAuth | ServerState::Held => Tone::Danger,
        _ => Tone::Plain,
    };
    [
        if server.enabled { ("on".into(), Tone::Good) } else { ("off".into(), Tone::Faint) },
        (server.name.clone(), Tone::Plain),
        (server.transport.into(), Tone::Plain),
        (server.state.to_string(), tone),
        (server.tools.len().to_string(), Tone::Plain),
    ]
}

impl View for Servers {
    fn draw(&mut self, frame: &mut Frame, area: Rect, _: &State, _: bool) {
        let inner = self.page.draw(frame, area, area.height);
        let warnings: Vec<_> = self.selected().into_iter().flat_map(ServerInfo::warnings).collect();
        let warnings = warnings.iter().flat_map(|warning| warning.lines());
        let warnings: Vec<_> = warnings.map(|line| Line::new("| ", line, Tone::Caution)).collect();
        let rows = [Constraint::Fill(2), Constraint::Fill((!warnings.is_empty()).into())];
        let [list, beneath] = inner.layout(&Layout::vertical(rows));
        let table = TABLE.fit(list.width, &[4, 2], &[1]);
        self.picker.draw(frame, list, &table, |index| cells(&self.servers[index]));
        draw_lines(frame, beneath, &warnings);
    }

    fn hints(&self, _: &State) -> Vec<Hint> {
        vec![("Space", "on/off"), ("↑↓", "move"), ("Esc", "back")]
    }

    fn press(&mut self, input: &Input, state: &mut State) -> Action {
        match (input.command(), self.selected()) {
            (KeyCode::Esc | KeyCode::Char('q'), _) => return Action::Close,
            (KeyCode::Char(' ') | KeyCode::Enter, Some(server)) => {
                let (id, server) = (self.id.clone(), server.name.clone());
                state.work.change(Change::FlipServer { id, server });
            }
            _ => drop(self.picker.step(input)),
        }
        Action::Stay
    }

    fn advance(&mut self, _: &mut State) -> Action {
        let instead = match self.source.finished() {
            None => return Action::Stay,
            Some(Err(error)) => Action::open(Reading::error(&error)),
            Some(Ok(servers)) if servers.is_empty() => {
                Action::Say(format!("{} has no MCP servers.", self.id))
            }
            Some(Ok(servers)) => {
                self.picker.fill(servers.iter().map(|it| it.name.clone()).enumerate().collect());
                self.servers = servers;
                return Action::Stay;
            }
        };
        Action::CloseAnd(instead.into())
    }

    fn refresh(&mut self, state: &State) {
        self.source.read_again(&state.work);
    }
}

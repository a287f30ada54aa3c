//! The Custom tab: a form with what `install` takes.

use plugpen_host::Wanted;
use plugpen_host::wording::{Line, Tone};
use ratatui::Frame;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::draw_instead;
use crate::input::Input;
use crate::state::State;
use crate::views::{Action, Review, View, Waiting};
use crate::widgets::{ACCENT, Field, Hint};

const LABEL_WIDTH: u16 = 15;
/// Each field's label, and what it takes.
const FIELDS: [(&str, &[&str]); 3] = [
    (
        "Source",
        &[
            "A folder, a .zip or .wasm file or URL, a GitHub URL, an oci:// reference, or a marketplace's id.",
            "",
            "  ./my-plugin",
            "  https://github.com/OWNER/REPOSITORY",
            "",
            "Nothing is installed before you have seen what it asks for.",
        ],
    ),
    ("SHA-256", &["Optional. The checksum that a .zip or .wasm file must have."]),
    (
        "Marketplace",
        &[
            "Optional. A URL, file or repository in which to look the id up.",
            "With no source, Enter lists it under Official and Curated.",
        ],
    ),
];

#[derive(Default)]
pub struct Custom {
    fields: [Field; 3],
    current: usize,
}

impl Custom {
    fn submit(&self, state: &State) -> Action {
        let given = |field: &Field| Some(field.value().to_owned()).filter(|it| !it.is_empty());
        match self.fields.each_ref().map(given) {
            [Some(source), sha256, marketplace] => {
                Review::install(&state.work, Wanted { source, sha256, marketplace })
            }
            [None, _, Some(location)] => {
                let title = location.clone();
                Waiting::open(&state.work, &title, "Loading it", async move |host| {
                    Ok(Action::Browse(host.marketplace(Some(&location)).await?))
                })
            }
            [None, _, None] => Action::Say("Type a source first, such as ./my-plugin.".into()),
        }
    }
}

impl View for Custom {
    fn draw(&mut self, frame: &mut Frame, area: Rect, _: &State, has_focus: bool) {
        let rows = [Constraint::Length(1), Constraint::Length(3), Constraint::Fill(1)];
        let [_, form, advice] = area.layout(&Layout::vertical(rows));
        let columns = Layout::horizontal([Constraint::Length(LABEL_WIDTH), Constraint::Fill(1)]);
        for (index, (row, field)) in form.rows().zip(&self.fields).enumerate() {
            let ([label, value], name) = (row.layout(&columns), FIELDS[index].0);
            let is_current = index == self.current;
            let name = match is_current {
                true => format!("› {name}").fg(ACCENT).bold(),
                false => Span::raw(format!("  {name}")),
            };
            frame.render_widget(name, label);
            field.draw(frame, value, has_focus && is_current);
            if is_current && has_focus {
                frame.buffer_mut().set_style(value, Style::new().underlined());
            }
        }
        let lines = FIELDS[self.current].1.iter().map(|line| Line::new("", line, Tone::Faint));
        draw_instead(frame, advice, &lines.collect::<Vec<_>>());
    }

    fn hints(&self, _: &State) -> Vec<Hint> {
        vec![
            ("Enter", "review"),
            ("↑↓", "field"),
            ("Tab", "next tab"),
            ("Ctrl-C", "quit"),
            ("F1", "help"),
        ]
    }

    fn press(&mut self, input: &Input, state: &mut State) -> Action {
        match input.command() {
            KeyCode::Enter => return self.submit(state),
            KeyCode::Up => self.current = self.current.saturating_sub(1),
            KeyCode::Down => self.current = (self.current + 1).min(FIELDS.len() - 1),
            _ => self.fields[self.current].edit(input),
        }
        Action::Stay
    }
}

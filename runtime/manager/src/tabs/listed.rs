//! The Official and Curated tabs: a marketplace's entries of some tiers.

use std::time::Instant;

use plugpen_host::wording::{self, Line, Tone, summary};
use plugpen_host::{Marketplace, MarketplaceEntry, Overview, Tier, Wanted};
use plugpen_review::render::counted;
use ratatui::Frame;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::Span;

use super::{draw_instead, draw_pane, no_match, press_in_list};
use crate::input::Input;
use crate::state::State;
use crate::views::{Action, Reading, Review, View};
use crate::widgets::{Cell, Hint, Picker, Table, clip, error_lines, next_spin, spinning, style};

const TABLE: Table<4> =
    Table { headings: ["PLUGIN", "VERSION", "STATUS", "DESCRIPTION"], widths: [20, 9, 12, 20] };
const LOADING: &str = "Loading the marketplace";

pub struct Listed {
    tiers: &'static [Tier],
    picker: Picker,
    count: usize,
}

impl Listed {
    pub fn new(tiers: &'static [Tier]) -> Self {
        Self { tiers, picker: Picker::default(), count: 0 }
    }

    /// `None` until the marketplace has loaded.
    pub fn count(&self, state: &State) -> Option<usize> {
        state.market.listed().map(|_| self.count)
    }

    fn selected<'a>(&self, state: &'a State) -> Option<(&'a Marketplace, &'a MarketplaceEntry)> {
        let listed = state.market.listed()?;
        Some((listed, listed.entries.get(self.picker.selected()?)?))
    }

    fn why_empty(&self, state: &State) -> Vec<Line> {
        match (state.market.loading_since(), &state.market.loaded) {
            (Some(since), _) => vec![Line::plain(&spinning(LOADING, since))],
            (_, Some(Err(error))) => {
                let heading = Line::new("", "The marketplace was not loaded.", Tone::Heading);
                [vec![heading], error_lines(error), vec![Line::plain("R tries again.")]].concat()
            }
            (_, Some(Ok(listed))) if self.count == 0 => {
                let none = Line::plain("The marketplace has no entries for this tab.");
                [none].into_iter().chain(about(listed)).collect()
            }
            _ => vec![no_match()],
        }
    }
}

impl View for Listed {
    fn draw(&mut self, frame: &mut Frame, area: Rect, state: &State, has_focus: bool) {
        let area = self.picker.draw_search(frame, area, has_focus);
        let Some((listed, entry)) = self.selected(state) else {
            return draw_instead(frame, area, &self.why_empty(state));
        };
        let area = draw_pane(frame, area, &self.picker.place(), &pane(entry));
        let news = match (state.market.loading_since(), &listed.warnings[..]) {
            (Some(since), _) => Some(spinning(LOADING, since)),
            (None, []) => None,
            (None, all @ [first, ..]) => {
                Some(format!("{} (I shows all): {first}", counted(all.len(), "warning")))
            }
        };
        let rows = [Constraint::Fill(1), Constraint::Length(news.is_some().into())];
        let [list, last] = area.layout(&Layout::vertical(rows));
        let news = clip(&news.unwrap_or_default(), last.width);
        frame.render_widget(Span::styled(news, style(Tone::Caution)), last);
        let table = TABLE.fit(list.width, &[3, 1], &[3, 0]);
        self.picker.draw(frame, list, &table, |index| cells(listed, &listed.entries[index], state));
    }

    fn hints(&self, state: &State) -> Vec<Hint> {
        let entry = self.selected(state).map(|_| [("Enter", "review"), ("I", "details")]);
        let load = match state.market.loading_since() {
            Some(_) => ("Esc", "cancel"),
            None => ("R", "reload"),
        };
        self.picker.hints(entry.into_iter().flatten().chain([load]).collect())
    }

    fn press(&mut self, input: &Input, state: &mut State) -> Action {
        if self.picker.search(input) {
            self.refresh(state);
            return Action::Stay;
        }
        match (input.command(), self.selected(state)) {
            _ if self.picker.step(input) => {}
            (KeyCode::Esc, _) if state.market.loading_since().is_some() => state.market.cancel(),
            (KeyCode::Char('r'), _) => state.market.load(&state.work),
            (KeyCode::Enter, Some((listed, entry))) => {
                let (source, marketplace) = (entry.id.clone(), Some(listed.location.clone()));
                return Review::install(&state.work, Wanted { source, marketplace, sha256: None });
            }
            (KeyCode::Char('i'), Some((listed, entry))) => {
                return Action::open(Reading::page("Details", details(listed, entry)));
            }
            _ => return press_in_list(input, state),
        }
        Action::Stay
    }

    fn refresh(&mut self, state: &State) {
        let entries = state.market.listed().into_iter().flat_map(|it| &it.entries).enumerate();
        let own = entries.filter(|(_, entry)| self.tiers.contains(&entry.tier));
        self.count = own.clone().count();
        let found = own.filter(|(_, entry)| entry.matches(self.picker.query()));
        let rows = found.map(|(index, entry)| (index, entry.id.clone())).collect();
        self.picker.fill(rows);
    }

    fn next_frame(&self, state: &State) -> Option<Instant> {
        state.market.loading_since().map(|_| next_spin())
    }
}

fn cells(listed: &Marketplace, entry: &MarketplaceEntry, state: &State) -> [Cell; 4] {
    let is_this = |plugin: &&Overview| plugin.entry() == Some((&listed.location, &entry.id));
    let has_namesake = || state.plugins.iter().any(|plugin| plugin.summary.id == entry.id);
    let (status, tone) = match state.plugins.iter().find(is_this) {
        Some(plugin) if plugin.is_behind(entry) => ("update", Tone::Caution),
        Some(_) => ("installed", Tone::Good),
        None if has_namesake() => ("other source", Tone::Plain),
        None if entry.tier == Tier::ThirdParty => ("third party", Tone::Faint),
        None => ("", Tone::Plain),
    };
    [
        (entry.display_name.clone(), Tone::Plain),
        (entry.version.clone().unwrap_or_else(|| "-".into()), Tone::Plain),
        (status.into(), tone),
        (entry.description.clone().unwrap_or_default(), Tone::Faint),
    ]
}

fn pane(entry: &MarketplaceEntry) -> Vec<Line> {
    let title = wording::title(&summary(&entry.id), entry.version.as_deref());
    let description = entry.description.as_deref().map(wording::description);
    [Line::new("", &title, Tone::Heading)].into_iter().chain(description).collect()
}

fn details(listed: &Marketplace, entry: &MarketplaceEntry) -> Vec<Line> {
    let facts = [
        ("Name: ", Some(entry.display_name.clone())),
        ("Homepage: ", entry.homepage.clone()),
        ("Keywords: ", Some(entry.keywords.join(", ")).filter(|words| !words.is_empty())),
        ("SHA-256: ", entry.sha256.clone()),
    ];
    let fact =
        |(lead, words): (_, Option<String>)| Some(Line::new(lead, &summary(&words?), Tone::Plain));
    let caveat = "These are the marketplace's words. The review shows what the package asks for.";
    (pane(entry).into_iter().chain(facts.into_iter().filter_map(fact)))
        .chain([Line::new("", caveat, Tone::Faint), Line::plain("")])
        .chain(about(listed))
        .collect()
}

fn about(listed: &Marketplace) -> impl Iterator<Item = Line> {
    let warnings = listed.warnings.iter().map(|it| Line::new("warning: ", it, Tone::Caution));
    [Line::new("Marketplace: ", &listed.location, Tone::Plain)].into_iter().chain(warnings)
}

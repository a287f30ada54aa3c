//! What opens over the tabs. Only the topmost view gets keys.

mod help;
mod live;
mod offer;
mod question;
mod reading;
mod review;
mod servers;
mod trust;
mod waiting;

use std::time::Instant;

use plugpen_host::Marketplace;
use ratatui::Frame;
use ratatui::layout::Rect;

pub use self::help::help;
pub use self::question::Question;
pub use self::reading::Reading;
pub use self::review::Review;
pub use self::servers::Servers;
pub use self::waiting::Waiting;
use crate::input::Input;
use crate::state::State;
use crate::widgets::Hint;

pub trait View: Send {
    fn draw(&mut self, frame: &mut Frame, area: Rect, state: &State, has_focus: bool);

    fn hints(&self, state: &State) -> Vec<Hint>;

    fn press(&mut self, input: &Input, state: &mut State) -> Action;

    /// Takes the result of its task, if that has ended.
    fn advance(&mut self, _state: &mut State) -> Action {
        Action::Stay
    }

    /// The plugins or the marketplace have changed.
    fn refresh(&mut self, _state: &State) {}

    /// When it will look different although nothing has happened.
    fn next_frame(&self, _state: &State) -> Option<Instant> {
        None
    }
}

pub enum Action {
    Stay,
    Open(Box<dyn View>),
    /// Closing the tabs ends the manager.
    Close,
    CloseAnd(Box<Action>),
    Say(String),
    Browse(Marketplace),
}

impl Action {
    pub fn open(view: impl View + 'static) -> Self {
        Self::Open(Box::new(view))
    }

    pub fn declined() -> Self {
        Self::CloseAnd(Self::Say("Nothing was changed.".into()).into())
    }
}

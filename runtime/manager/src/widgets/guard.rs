//! Keeps a key that was typed ahead, held down or pasted from answering a question.

use std::time::{Duration, Instant};

use crate::input::Input;

/// Longer than a held key waits to repeat (660 ms in X11), and shorter than it takes to read a question.
const QUIET: Duration = Duration::from_millis(750);

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Guard {
    #[default]
    Unseen,
    /// The question has been on the screen, and no answer has come, since then.
    Quiet(Instant),
    Open,
}

impl Guard {
    /// Called with each frame. It opens only here, so the keys that it admits follow a frame that offers them.
    pub fn see(&mut self, is_in_view: bool) {
        *self = match *self {
            _ if !is_in_view => Self::Unseen,
            Self::Unseen => Self::Quiet(Instant::now()),
            Self::Quiet(since) if since.elapsed() >= QUIET => Self::Open,
            unchanged => unchanged,
        };
    }

    /// Whether `input` may be an answer. One that may not starts the wait again.
    pub fn admits(&mut self, input: &Input) -> bool {
        if !self.is_open() || !input.is_alone() {
            *self = Self::Unseen;
        }
        self.is_open()
    }

    pub fn is_open(&self) -> bool {
        *self == Self::Open
    }

    pub fn opens_at(&self) -> Option<Instant> {
        match self {
            Self::Quiet(since) => Some(*since + QUIET),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use ratatui::crossterm::event::KeyCode;

    use super::*;

    fn yes(is_alone: bool) -> Input {
        Input::Key { key: KeyCode::Char('y').into(), is_alone }
    }

    fn long_quiet() -> Guard {
        Guard::Quiet(Instant::now() - QUIET)
    }

    #[test]
    fn only_a_lone_key_after_a_quiet_frame_answers() {
        let mut guard = long_quiet();
        guard.see(true);
        assert!(guard.admits(&yes(true)));
        assert!(!Guard::Open.admits(&yes(false)));
        assert!(!Guard::Open.admits(&Input::Paste("y".into())));
        assert!(!Guard::default().admits(&yes(true)));
    }

    #[test]
    fn an_early_key_or_a_covered_question_starts_the_wait_again() {
        let mut early = long_quiet();
        assert!(!early.admits(&yes(true)));
        let mut covered = Guard::Open;
        covered.see(false);
        for mut guard in [early, covered] {
            guard.see(true);
            assert!(!guard.admits(&yes(true)));
        }
    }
}

//! What the user typed or pasted.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

pub enum Input {
    /// A key that is not alone came with others, as a paste does where the terminal does not mark one.
    Key {
        key: KeyEvent,
        is_alone: bool,
    },
    Paste(String),
}

impl Input {
    /// The key as a command, in lower case. A paste or a chord is none.
    pub fn command(&self) -> KeyCode {
        match self {
            Self::Key { key, .. } if (key.modifiers - KeyModifiers::SHIFT).is_empty() => {
                match key.code {
                    KeyCode::Char(letter) => KeyCode::Char(letter.to_ascii_lowercase()),
                    code => code,
                }
            }
            _ => KeyCode::Null,
        }
    }

    pub fn is_control(&self, letter: char) -> bool {
        matches!(self, Self::Key { key, .. }
            if key.code == KeyCode::Char(letter) && key.modifiers == KeyModifiers::CONTROL)
    }

    pub fn is_alone(&self) -> bool {
        matches!(self, Self::Key { is_alone: true, .. })
    }

    /// How many rows it moves, in something that shows `page` rows at a time.
    pub fn movement(&self, page: usize) -> Option<isize> {
        let page = page.saturating_sub(1).max(1) as isize;
        Some(match self.command() {
            KeyCode::Up | KeyCode::Char('k') => -1,
            KeyCode::Down | KeyCode::Char('j') => 1,
            KeyCode::PageUp => -page,
            KeyCode::PageDown => page,
            KeyCode::Home => isize::MIN,
            KeyCode::End => isize::MAX,
            _ => return None,
        })
    }
}

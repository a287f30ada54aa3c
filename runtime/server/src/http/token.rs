//! The secret that a request must show.

use std::io;
use std::str::FromStr;

use subtle::ConstantTimeEq;

/// 128 bits in hexadecimal.
const MIN_LENGTH: usize = 32;

/// A server's bearer token. It has no `Debug` or `Display`, so that it cannot be logged by accident.
#[derive(Clone)]
pub struct Token(String);

impl Token {
    /// A new one, of 256 random bits.
    pub fn random() -> io::Result<Self> {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
        Ok(Self(hex::encode(bytes)))
    }

    /// Its text, to show to the user.
    pub fn reveal(&self) -> &str {
        &self.0
    }

    pub(crate) fn is(&self, given: &str) -> bool {
        self.0.as_bytes().ct_eq(given.as_bytes()).into()
    }
}

impl FromStr for Token {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim_start_matches('\u{FEFF}').trim();
        if text.len() < MIN_LENGTH || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(format!(
                "a token needs at least {MIN_LENGTH} ASCII characters and no spaces; \
                 `openssl rand -hex 32` makes one"
            ));
        }
        Ok(Self(text.into()))
    }
}

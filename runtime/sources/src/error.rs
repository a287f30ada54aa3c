//! The one error of this crate. Callers show it and never branch on it.

use std::io;
use std::path::Path;

use plugpen_manifest::text;

/// Why a source could not be read or fetched, and what to do about it. Never holds a credential.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// Messages quote what servers and archives say, so they are made safe for a terminal here.
    pub(crate) fn new(message: impl AsRef<str>) -> Self {
        Self(text::line(message.as_ref()).into_owned())
    }
}

/// Returns an [`Error`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::error::Error::new(format!($($message)*)))
    };
}
pub(crate) use refuse;

pub(crate) trait IoContext<T> {
    fn doing(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn doing(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|error| Error::new(format!("cannot {action} {}: {error}", path.display())))
    }
}

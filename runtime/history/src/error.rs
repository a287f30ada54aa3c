use std::io;

/// Why a conversation cannot be read. It completes "FILE: …", and names the fix where there is one.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It is damaged, past a limit, or not in this format.
    #[error("{0}")]
    Refused(String),
    /// It is sound, and holds no conversation that this mode can take.
    #[error("{0}")]
    Empty(String),
    /// The system's own error.
    #[error("it cannot be read: {0}")]
    Io(#[from] io::Error),
    /// It was written to meanwhile.
    #[error(
        "it changed while it was being read, so nothing was imported; try again when its tool is idle"
    )]
    Changed,
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Returns [`Error::Refused`].
macro_rules! refuse {
    ($($format:tt)*) => { return Err($crate::Error::Refused(format!($($format)*))) };
}

pub(crate) use refuse;

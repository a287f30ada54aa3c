//! The ways in which a server can fail to answer.

use plugpen_sandbox::{Refusal, SendError};

use crate::Error;

/// Room for two images of the 10 MiB that Kimi takes, as base64.
pub(crate) const MAX_MESSAGE_BYTES: usize = 32 << 20;

/// Each reads on from the server's name.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Fault {
    /// Nothing was started or sent.
    #[error("cannot start: {0}")]
    Setup(String),
    #[error("cannot be used, since {0}")]
    Refused(Refusal),
    #[error("needs its user to log in")]
    NeedsLogin,
    /// It turned a request away unread, as it has forgotten the session.
    #[error("has ended the session")]
    Expired,
    #[error("answered with HTTP status {0}{1}")]
    Status(u16, String),
    #[error("answered with error {0}: {1}")]
    Answered(i64, String),
    #[error("reached the {0}")]
    Limit(String),
    #[error("{0}")]
    Broken(String),
}

impl Fault {
    pub fn too_large() -> Self {
        Self::Limit(format!("fixed limit of {} MiB for a message", MAX_MESSAGE_BYTES >> 20))
    }

    /// Whether it turned a request away for want of credentials.
    pub fn is_unauthorized(&self) -> bool {
        matches!(self, Self::NeedsLogin | Self::Status(401, _))
    }
}

impl From<SendError> for Fault {
    fn from(error: SendError) -> Self {
        match error {
            SendError::Refused(refusal) => Self::Refused(refusal),
            failed => Self::Broken(format!("is not available: {failed}")),
        }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Setup(error.to_string())
    }
}

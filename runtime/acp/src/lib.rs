//! Drives a coding agent over the Agent Client Protocol, one turn at a time.
//!
//! The caller starts the program and lends its streams as a [`Wire`]. The agent is offered no file
//! system and no terminal, and all that it says is bounded. Only what it asks about can be refused:
//! it has its user's rights, and the protocol does not make it ask.

mod agent;
mod answer;
mod link;
mod permission;
mod prompt;

use std::time::Duration;

pub use self::agent::{Agent, Server};
pub use self::answer::{Answer, Ending};
pub use self::link::{Wire, whole_characters};
pub use self::permission::Permission;
pub use self::prompt::Part;

/// What an agent may take.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// For its greeting, and again for opening a session.
    pub start: Duration,
    /// Without a message in a turn. Waiting for a decision does not count.
    pub silence: Duration,
    /// Of an answer's text.
    pub answer_bytes: usize,
}

/// Each reads on from the words "the agent". Only [`Error::Failed`] leaves it fit for another turn.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Its greeting was missing or wrong.
    #[error(
        "does not speak the Agent Client Protocol: it {0}\n\
         Its command must start that mode, as `kimi acp` does"
    )]
    NotAnAgent(String),
    /// It has no credentials for its model.
    #[error("needs a login; start it in a terminal and log in there")]
    NeedsLogin,
    /// It answered with an error.
    #[error("reported an error: {0}")]
    Failed(String),
    /// It passed one of the [`Limits`] on time.
    #[error("did not answer within {} s", .0.as_secs())]
    Silent(Duration),
    /// The wire's own words, or what was wrong with a message.
    #[error("{0}")]
    Broken(String),
}

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use plugpen_manifest::Diagnostics;

/// Why the host could not do what it was asked. A tool that fails is an [`Outcome`](crate::Outcome).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The plugin asks for something that the user has not agreed to.
    #[error("{0} was not installed, because it needs consent")]
    ConsentNeeded(String),
    /// Several media providers could take a request, and any of them may cost money.
    #[error("no job was started, as several providers could take it: {}; ask the user which one, and name it as the provider", .0.join(", "))]
    ChoiceNeeded(Vec<String>),
    /// A package cannot be used.
    #[error(transparent)]
    Package(#[from] Diagnostics),
    /// A source could not be fetched.
    #[error(transparent)]
    Source(#[from] plugpen_sources::Error),
    /// No such plugin, tool, setting or attachment is available.
    #[error("{0}")]
    NotFound(String),
    /// A request or a stored file is not usable as it is.
    #[error("{0}")]
    Invalid(String),
    /// Some of a form's values cannot be saved. Each key has the reason.
    #[error("{}", .0.values().cloned().collect::<Vec<_>>().join("; "))]
    Refused(BTreeMap<String, String>),
    /// Kiki has this feature, and plugpen does not.
    #[error("{0}")]
    Unavailable(String),
    /// The system refused an operation on a file.
    #[error("cannot {action} {}: {cause}", path.display())]
    Io {
        /// What was being done.
        action: &'static str,
        /// To what.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

pub(crate) trait IoContext<T> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> IoContext<T> for Result<T, E> {
    fn doing(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::Io { action, path: path.to_owned(), cause: cause.into() })
    }
}

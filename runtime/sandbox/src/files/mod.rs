//! The guest's filesystem: the host's own tree at the same paths, seen through a [`View`].
//!
//! - `view` and `names` decide, on text alone, whether a path is allowed.
//! - `locate` turns an allowed path into an open folder and a name. The kernel never follows a
//!   link for us: each one is read, and the path that it leads to is judged afresh.
//! - `open` and `edit` act there, `change` meters and undoes writes, and `storage` keeps a quota.
//! - `rely` notes which standing grants that took.
//! - `wasi`, `streams` and `bulk` are the faces that a guest sees.
//!
//! Operations block, so a call leaves the event loop before its first one.

mod bulk;
mod change;
mod edit;
mod locate;
mod names;
mod open;
mod rely;
mod storage;
mod streams;
mod view;
mod wasi;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::Dir;
use plugpen_manifest::Access;
use wasmtime_wasi::p2::FsError;
use wasmtime_wasi::p2::bindings::filesystem::types::ErrorCode;

pub use self::bulk::Reading;
pub use self::locate::real_path;
pub use self::names::is_secret_path;
pub use self::storage::Storage;
pub(crate) use self::view::is_within;
pub use self::view::{Extent, Grant, PACKAGE_PATH, STAGING_PATH, STORAGE_PATH, View, normalize};
pub(crate) use self::wasi::WasiFiles;
use crate::schedule::Lane;
use crate::{Capabilities, Failure, Journal, Reason, Target, Tree};

/// Why an operation did not happen.
#[derive(Debug)]
enum Error {
    /// The guest is told, and may go on.
    Code(ErrorCode),
    /// The call ends.
    Fatal(Failure),
}

type Result<T> = std::result::Result<T, Error>;

impl From<ErrorCode> for Error {
    fn from(code: ErrorCode) -> Self {
        Self::Code(code)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::Fatal(failure)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                Self::Fatal(Failure::DiskFull)
            }
            _ => Self::Code(error.into()),
        }
    }
}

impl From<Error> for FsError {
    fn from(error: Error) -> Self {
        match error {
            Error::Code(code) => code.into(),
            Error::Fatal(failure) => Self::trap(failure),
        }
    }
}

/// The filesystem of one call.
pub(crate) struct Files {
    capabilities: Arc<Capabilities>,
    arguments: Vec<Grant>,
    journal: Arc<Journal>,
    lane: Lane,
    /// The last folder that was reached, as most operations are near the one before.
    last_folder: Option<(PathBuf, Arc<Dir>)>,
    /// The last tree that was relied on, which spares most operations the journal's lock.
    last_relied: Option<Tree>,
    /// What the secret and protected links at the top of the workspace lead to.
    link_targets: Option<Vec<(PathBuf, Reason)>>,
    /// Made on first use. Each open file holds a reference, which is how they are counted.
    meter: Option<Arc<change::Meter>>,
    /// The open files whose changes would be undone if the call ended now.
    unfinished: Vec<Arc<open::OpenFile>>,
    /// Each bulk read holds a reference, which is how they are counted.
    readings: Arc<()>,
    has_written: bool,
    /// Counted for the path that the guest last named.
    links_followed: usize,
}

impl Files {
    pub fn new(
        capabilities: Arc<Capabilities>,
        arguments: Vec<Grant>,
        journal: Arc<Journal>,
        lane: Lane,
    ) -> Self {
        let (last_folder, link_targets, meter, unfinished, has_written, links_followed) =
            Default::default();
        Self {
            capabilities,
            arguments,
            journal,
            lane,
            last_folder,
            last_relied: None,
            link_targets,
            meter,
            unfinished,
            readings: Arc::default(),
            has_written,
            links_followed,
        }
    }

    fn refuse(&self, access: Access, path: &Path, reason: Reason) -> Error {
        self.journal.refuse(Target::path(access, path), reason);
        ErrorCode::Access.into()
    }

    fn note_use(&mut self, access: Access, path: &Path) {
        self.has_written |= access == Access::Write;
        self.journal.used_path(access, path);
    }

    fn meter(&mut self) -> &Arc<change::Meter> {
        self.meter.get_or_insert_with(|| Arc::new(change::Meter::new(self.capabilities.limits)))
    }
}

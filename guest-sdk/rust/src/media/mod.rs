//! Images, video and speech. A [`Provider`] makes them, and a tool asks for them with an [`Order`].
//!
//! ```
//! use plugpen_sdk::media::{Artifact, Kind, Outcome, Provider, Request, staging_dir};
//! use plugpen_sdk::{Result, export};
//!
//! struct Square;
//!
//! impl Provider for Square {
//!     const ID: &str = "square";
//!     const LABEL: &str = "A square";
//!     const KINDS: &[Kind] = &[Kind::Image];
//!
//!     fn submit(_: Request, _model: Option<String>) -> Result<Outcome> {
//!         let path = staging_dir().join("square.pbm");
//!         std::fs::write(&path, "P1 1 1 1")?;
//!         Ok(Outcome::complete([Artifact::new(path, "image/x-portable-bitmap")]))
//!     }
//! }
//!
//! export!(providers = Square);
//! # fn main() {}
//! ```

pub(crate) mod exported;
mod jobs;
mod outcome;
mod request;

use std::path::Path;

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::{Map, Value};

pub(crate) use self::jobs::MARK;
pub use self::jobs::{Job, MediaInputs, Order, SavedArtifact, State, cancel, job, manage, resume};
pub use self::outcome::{Artifact, Failure, Outcome, Submission};
pub use self::request::{
    ImageRequest, Kind, Reference, Request, Role, SpeechRequest, VideoInput, VideoRequest,
};

/// What a provider needs in order to find an accepted job again.
pub type Handle = Map<String, Value>;

/// A maker of media. Each method runs in a fresh instance, with the plugin's origins and no file but
/// those in [`staging_dir`].
pub trait Provider {
    /// Lower-case letters, digits and `-`.
    const ID: &str;
    /// What people call it.
    const LABEL: &str;
    /// What it makes.
    const KINDS: &[Kind];
    /// Raise it when `poll` can no longer read earlier handles.
    const RESUME_VERSION: u32 = 1;

    /// Runs once for a job. After an `Err` the job's outcome is unknown, so say what is known with
    /// [`Outcome::failed`].
    fn submit(request: Request, model: Option<String>) -> Result<Outcome>;

    /// Asks after a job that was [pending](Outcome::pending). It must buy nothing, and is tried again after an `Err`.
    fn poll(_handle: Handle) -> Result<Outcome> {
        bail!("this provider has no `poll`")
    }

    /// Asks the service to stop a pending job.
    fn cancel(_handle: Handle) -> Result<Remote> {
        Ok(Remote::Unsupported)
    }

    /// The ids of its models, each with what it makes.
    fn models() -> Result<Vec<(String, Kind)>> {
        Ok(Vec::new())
    }

    /// The ids of its voices, or `None` if it cannot list any.
    fn voices() -> Result<Option<Vec<String>>> {
        Ok(None)
    }
}

/// What came of [`Provider::cancel`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum Remote {
    Cancelled,
    Requested,
    Unsupported,
}

/// A provider's folder for one job. It holds the job's inputs, and lasts from `submit` to its last `poll`.
pub fn staging_dir() -> &'static Path {
    Path::new("/.plugpen/staging")
}

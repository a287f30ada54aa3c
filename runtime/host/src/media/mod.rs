//! Images, video and speech: the sources that make them, and the jobs that wait for them.
//!
//! A caller's own process checks a request, chooses its provider and copies its files. The daemon's
//! `engine` does the rest, and is the only writer of the jobs' `store`.
//!
//! ```no_run
//! # async fn speak(host: plugpen_host::Host) -> Result<(), plugpen_host::Error> {
//! use plugpen_host::media::Order;
//!
//! let request = serde_json::json!({"kind": "tts", "text": "Hello", "voice": "alloy"});
//! let job = host.start_media_job(Order { request, ..Order::default() }).await?;
//! let job = host.wait_for_media_job(&job.job_id, None).await?;
//! println!("{:?}: {:?}", job.state, job.artifacts);
//! # Ok(())
//! # }
//! ```

mod artifacts;
mod backend;
mod carry;
mod choice;
mod configure;
mod desk;
mod engine;
mod job;
mod jobs;
mod order;
mod outcome;
mod request;
mod script;
mod slot;
mod sources;
mod store;

pub use plugpen_manifest::kiki::MediaKind;

pub(crate) use self::backend::NODE_METHOD;
pub use self::configure::{ProviderInfo, SourceInfo, SourceState};
pub(crate) use self::engine::Engine;
pub use self::job::{Artifact, Cancellation, Job, JobError, JobState, Phase, Remote, Submission};
pub use self::order::Order;
pub use self::script::{Protocol, Script};
pub use self::sources::Switch;
pub(crate) use self::sources::is_provider_switch;
pub(crate) use self::store::has_unfinished_jobs;

//! The plugpen runtime as a library: install plugins, and call their tools in a sandbox.
//!
//! The command line and the MCP server are thin layers over [`Host`], so an embedding program gets
//! the same rules, and shares a home with them safely.
//!
//! ```no_run
//! use plugpen_host::{Consent, Host, Options};
//! use serde_json::json;
//!
//! #[tokio::main(flavor = "current_thread")]
//! async fn main() -> Result<(), plugpen_host::Error> {
//!     let host = Host::open(Options::new("my-app/plugins", "my-project"))?;
//!
//!     let preview = host.preview("plugins-examples/table-audit").await?;
//!     for ask in &preview.asks {
//!         println!("It may {ask}");
//!     }
//!     host.install(preview, Consent::Given)?;
//!     host.set_enabled("table-audit", true)?;
//!
//!     let arguments = json!({"file": "elements.csv", "key": "symbol"});
//!     let outcome = host.call("table-audit", "audit", arguments).await?;
//!     println!("{}", outcome.text());
//!     Ok(())
//! }
//! ```

pub mod agents;
mod attachments;
mod audit;
pub mod authoring;
mod backoff;
mod cache;
mod call;
mod catalogue;
mod client;
mod compiler;
mod config;
pub mod connect;
pub mod daemon;
mod database;
mod dependencies;
mod error;
mod grants;
pub mod history;
mod home;
pub mod hooks;
mod host;
pub mod im;
mod install;
mod listing;
mod lockfile;
mod logs;
pub mod manage;
pub mod media;
pub mod migrate;
mod names;
mod overview;
mod package;
mod plugin;
mod policy;
pub mod proxy;
mod reach;
mod records;
mod review;
mod scopes;
mod segments;
mod served;
mod session;
mod settings;
mod shell;
mod shim;
mod stored;
pub mod texts;
mod trust;
mod variables;
pub mod wording;

pub use attachments::{ATTACHMENT_TOOL, MAX_PAGE_BYTES};
pub use audit::{AuditFilter, AuditReader, AuditRecord, Needs, Refused, Suggestion, Surplus};
pub use call::{Denial, Outcome, Status};
pub use client::Client;
pub use compiler::{COMPILER_VERB, run_compiler};
pub use error::Error;
pub use grants::{Effect, Permission, Rule};
pub use host::{Host, Options};
pub use install::{Ask, Consent, Difference, Preview, Stage, Wanted};
pub use listing::{PluginInfo, PluginSummary, State, ToolInfo};
pub use lockfile::{Drift, Locked};
pub use logs::{LogLine, LogReader};
pub use overview::Overview;
pub use plugpen_manifest as manifest;
pub use plugpen_sandbox::{
    Content, ImageFormat, Progress, ProgressSink, Reason, Refusal, Resolver, Target, Usage,
};
pub use plugpen_sources::{Download, Entry as MarketplaceEntry, Marketplace, Tier};
pub use review::{Baseline, Verified};
pub use scopes::Scope;
pub use served::ServedTool;
pub use settings::{SettingInfo, SettingInput};
pub use shim::PrerequisiteInfo;

//! What one call used, was refused and printed. All of it is bounded, and it outlives the call.

use std::fmt;
use std::mem::discriminant;
use std::path::Path;

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use plugpen_manifest::{Access, Limits, text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

use crate::log::Log;
use crate::{Failure, Reliance};

/// Counted for each kind of target, so that many reads cannot push a write or an origin out.
const MAX_OF_A_KIND: usize = 32;
/// Keeps a plugin from filling the model's context, or rotating others out of the audit log.
const MAX_BYTES_OF_A_KIND: usize = 4096;
const MAX_TARGET_BYTES: usize = 1024;

/// Something that a guest tried to reach.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    /// A path, to read.
    Read(String),
    /// A path, to change.
    Write(String),
    /// An origin, over HTTP.
    Origin(String),
    /// A raw socket or a name look-up.
    Socket(String),
    /// Chats, to send messages to.
    Chats(String),
    /// Media sources, to start or follow jobs with.
    Media(String),
}

impl Target {
    /// A path, for `access`.
    pub fn path(access: Access, path: &Path) -> Self {
        let path = path.to_string_lossy().into_owned();
        match access {
            Access::Read => Self::Read(path),
            Access::Write => Self::Write(path),
        }
    }

    fn shown_bytes(&self) -> usize {
        use Target::*;
        let (Read(name) | Write(name) | Origin(name) | Socket(name) | Chats(name) | Media(name)) =
            self;
        text::line(name).len()
    }

    /// The path, origin or name.
    pub fn name_mut(&mut self) -> &mut String {
        use Target::*;
        let (Read(name) | Write(name) | Origin(name) | Socket(name) | Chats(name) | Media(name)) =
            self;
        name
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (verb, name) = match self {
            Self::Read(path) => ("reading", path),
            Self::Write(path) => ("writing", path),
            Self::Origin(origin) => ("contacting", origin),
            Self::Socket(what) | Self::Media(what) => ("using", what),
            Self::Chats(which) => ("sending to", which),
        };
        write!(f, "{verb} {}", text::line(name))
    }
}

/// Why something was refused.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[expect(missing_docs, reason = "each message says it")]
pub enum Reason {
    #[error("the plugin has no permission for it")]
    NotGranted,
    #[error("the user has revoked it")]
    Revoked,
    #[error("files of this name hold secrets")]
    SecretFile,
    #[error("other programs run or obey files of this name")]
    ProtectedFile,
    #[error("it is in plugpen's own home")]
    PlugpenHome,
    #[error("the workspace is the user's home or above it")]
    WideWorkspace,
    #[error("it is not a regular file or a folder")]
    SpecialFile,
    #[error("a plugin cannot make, move or replace a symbolic link")]
    SymbolicLink,
    #[error("it has other hard links, which would change too")]
    HardLinked,
    #[error("it is not a public address")]
    PrivateAddress,
    #[error("a plugin can make only ordinary HTTP requests")]
    NotHttp,
    #[error("only a tool's call can do that")]
    NotATool,
}

/// One thing that a call was not allowed to do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Refusal {
    /// What it tried to reach.
    #[serde(flatten)]
    pub target: Target,
    /// Why it could not.
    pub reason: Reason,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "plugpen refused {}: {}", self.target, self.reason)
    }
}

/// What a call did.
#[derive(Clone, Debug, Default)]
pub struct Activity {
    /// What it reached, once each.
    pub used: Vec<Target>,
    /// What it was refused, once each.
    pub refused: Vec<Refusal>,
    /// The uses and refusals that did not fit in those lists.
    pub omitted: u64,
    /// The permissions that it relied on, of which none is left out.
    pub reliance: Reliance,
    /// What it logged and printed, cut and marked if that was too much.
    pub log: String,
}

#[derive(Default)]
pub(crate) struct Entries {
    activity: Activity,
    pub log: Log,
    /// Set once no more reads fit, which spares a large search the work of describing each.
    reads_are_full: bool,
    /// Fails the call even if the guest goes on to return a result.
    pub failure: Option<Failure>,
    /// The last refusal of this step, even if it is in the list already or did not fit.
    pub last_refusal: Option<Refusal>,
    /// How many of the uses and of the refusals have been given out as news.
    told: (usize, usize),
}

/// Collects the [`Activity`] of one call, even if that call is cancelled.
#[derive(Default)]
pub struct Journal {
    entries: Mutex<Entries>,
    growth: Notify,
}

impl Journal {
    /// Takes what has been collected so far.
    pub fn take(&self) -> Activity {
        let mut entries = self.entries();
        Activity { log: entries.log.take(), ..std::mem::take(&mut entries.activity) }
    }

    /// Waits until a line has been logged, or something has been used or refused for the first time.
    pub async fn grown(&self) {
        self.growth.notified().await;
    }

    /// Takes what has been logged so far.
    pub fn take_log(&self) -> String {
        self.entries().log.take()
    }

    /// Whether [`news`](Self::news) would hold a use or a refusal.
    pub fn has_news(&self) -> bool {
        let Entries { activity, told, .. } = &*self.entries();
        *told != (activity.used.len(), activity.refused.len())
    }

    /// A journal of what is new since the last time, for an instance that lives on. This one still
    /// remembers it, so nothing is news twice and the news of a whole life is bounded.
    pub fn news(&self) -> Self {
        let Entries { activity, told, .. } = &mut *self.entries();
        let (uses, refusals) =
            std::mem::replace(told, (activity.used.len(), activity.refused.len()));
        let activity = Activity {
            used: activity.used.iter().skip(uses).cloned().collect(),
            refused: activity.refused.iter().skip(refusals).cloned().collect(),
            omitted: std::mem::take(&mut activity.omitted),
            reliance: activity.reliance.clone(),
            log: String::new(),
        };
        Self { entries: Entries { activity, ..Entries::default() }.into(), growth: Notify::new() }
    }

    /// The last refusal of the current step.
    pub fn last_refusal(&self) -> Option<Refusal> {
        self.entries().last_refusal.clone()
    }

    /// What has been refused so far, in order.
    pub fn refusals(&self) -> Vec<Refusal> {
        self.entries().activity.refused.clone()
    }

    /// Records a refusal.
    pub fn refuse(&self, target: Target, reason: Reason) {
        let Entries { activity: Activity { refused, omitted, .. }, last_refusal, .. } =
            &mut *self.entries();
        let refusal = last_refusal.insert(Refusal { target: shortened(target), reason });
        self.add(refused, refusal.clone(), |refusal| &refusal.target, omitted);
    }

    /// Records a use.
    pub fn used(&self, target: Target) {
        let Activity { used, omitted, .. } = &mut self.entries().activity;
        self.add(used, shortened(target), |target| target, omitted);
    }

    /// Records the use of a path.
    pub fn used_path(&self, access: Access, path: &Path) {
        let Entries { activity: Activity { used, omitted, .. }, reads_are_full, .. } =
            &mut *self.entries();
        if access == Access::Read && *reads_are_full {
            *omitted += 1;
            return;
        }
        let before = *omitted;
        self.add(used, shortened(Target::path(access, path)), |target| target, omitted);
        *reads_are_full |= access == Access::Read && *omitted > before;
    }

    pub(crate) fn log(&self, bytes: &[u8], limits: Limits) -> Result<(), Failure> {
        let appended = self.entries().log.append(bytes, limits);
        self.growth.notify_one();
        appended
    }

    pub(crate) fn reliance(&self) -> MappedMutexGuard<'_, Reliance> {
        MutexGuard::map(self.entries(), |entries| &mut entries.activity.reliance)
    }

    pub(crate) fn fail(&self, failure: Failure) {
        self.entries().failure.get_or_insert(failure);
    }

    pub(crate) fn entries(&self) -> MutexGuard<'_, Entries> {
        self.entries.lock()
    }

    fn add<T: PartialEq>(
        &self,
        list: &mut Vec<T>,
        item: T,
        target: fn(&T) -> &Target,
        omitted: &mut u64,
    ) {
        if list.contains(&item) {
            return;
        }
        let kind = discriminant(target(&item));
        let same_kind = || list.iter().map(target).filter(|known| discriminant(*known) == kind);
        if same_kind().count() < MAX_OF_A_KIND
            && same_kind().map(Target::shown_bytes).sum::<usize>() < MAX_BYTES_OF_A_KIND
        {
            list.push(item);
            self.growth.notify_one();
        } else {
            *omitted += 1;
        }
    }
}

fn shortened(mut target: Target) -> Target {
    let name = target.name_mut();
    if name.len() > MAX_TARGET_BYTES {
        *name = format!("{}…", text::head(name, MAX_TARGET_BYTES));
    }
    target
}

//! How a call ended.

use std::borrow::Cow;
use std::fmt;

use plugpen_sandbox::{Content, Failure, Reason, Refusal, Target};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::host::Workspace;

/// How a call ended, in one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// The tool returned a result.
    Ok,
    /// The tool returned an error of its own.
    Error,
    /// It failed after something was refused.
    Refused,
    /// The arguments did not fit, and nothing ran.
    Invalid,
    /// It used something up.
    Limit,
    /// The guest panicked or trapped.
    Crashed,
    /// The caller stopped it.
    Cancelled,
    /// The host could not run it or keep its result, as when a setting is missing or a disk is full.
    Failed,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// The result of a call.
#[derive(Debug)]
pub struct Outcome {
    /// How it ended.
    pub status: Status,
    /// The result, or what went wrong.
    pub content: Vec<Content>,
    /// What it was refused, even if it went on to succeed.
    pub denials: Vec<Denial>,
    /// What it logged and printed. This is for people, not for the model.
    pub log: String,
}

impl Outcome {
    /// Whether `content` says what went wrong.
    pub fn is_error(&self) -> bool {
        self.status != Status::Ok
    }

    /// The text parts of `content`, a line apart.
    pub fn text(&self) -> String {
        texts(&self.content).collect::<Vec<_>>().join("\n")
    }
}

pub(crate) fn texts(content: &[Content]) -> impl Iterator<Item = &str> {
    content
        .iter()
        .filter_map(|part| if let Content::Text(text) = part { Some(text.as_str()) } else { None })
}

/// A refusal, and what the user could do about it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Denial {
    /// What was refused, and why. This much is for the model too.
    #[serde(flatten)]
    pub refusal: Refusal,
    /// The command that would allow it. It must never be shown to the model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub allow: Option<String>,
}

/// What was running, which decides the grants that could reach it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Grantee {
    /// A tool or a hook, in one workspace.
    Call,
    /// A session source, which no grant reaches.
    Source,
    /// An IM adapter, which has no workspace and gets no folder.
    Adapter,
    /// A media provider, which gets only origins.
    Provider,
}

impl Denial {
    pub(crate) fn new(
        mut refusal: Refusal,
        id: impl fmt::Display,
        workspace: &Workspace,
        grantee: Grantee,
    ) -> Self {
        let (option, name) = match &refusal.target {
            _ if grantee == Grantee::Source => return Self { refusal, allow: None },
            Target::Origin(origin) => ("--origin", origin),
            _ if grantee == Grantee::Provider => return Self { refusal, allow: None },
            Target::Chats(which) => ("--messages", which),
            Target::Media(which) => ("--media", which),
            Target::Read(path) => ("--read", path),
            Target::Write(path) => ("--write", path),
            Target::Socket(_) => return Self { refusal, allow: None },
        };
        let path = std::path::Path::new(name);
        if refusal.reason == Reason::NotGranted
            && workspace.is_wide
            && path.starts_with(&workspace.path)
        {
            refusal.reason = Reason::WideWorkspace;
        }
        let can_be_granted = matches!(
            refusal.reason,
            Reason::NotGranted
                | Reason::Revoked
                | Reason::SecretFile
                | Reason::ProtectedFile
                | Reason::WideWorkspace
                | Reason::PrivateAddress
        );
        let what = match &refusal.target {
            _ if !can_be_granted || name.contains(char::is_control) || name.ends_with('…') => {
                None
            }
            _ if path.starts_with(plugpen_sandbox::STORAGE_PATH) => Some("--storage".to_owned()),
            _ if path.starts_with("/.plugpen") => None,
            Target::Read(_) | Target::Write(_) if grantee == Grantee::Adapter => None,
            Target::Chats(_) | Target::Media(_) => Some(option.to_owned()),
            _ => quote(name).map(|name| format!("{option} {name}")),
        };
        if grantee != Grantee::Call {
            return Self { refusal, allow: what.map(|what| format!("plugpen grant {id} {what}")) };
        }
        // The narrowest grant that would do, and one that means the same from any folder.
        let allow = what.zip(workspace.path.to_str().and_then(quote)).map(|(what, workspace)| {
            format!("plugpen grant {id} {what} --scope workspace --workspace {workspace}")
        });
        Self { refusal, allow }
    }
}

fn quote(word: &str) -> Option<Cow<'_, str>> {
    shlex::try_quote(word).ok()
}

/// Ends a call early, with the message that becomes its result.
pub(crate) struct Stop(pub Status, pub String);

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self(Status::Failed, error.to_string())
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        let status = match failure {
            Failure::Tool(message) => return Self(Status::Error, message),
            Failure::Limit(..) | Failure::FixedLimit(_) => Status::Limit,
            Failure::DiskFull => Status::Failed,
            Failure::Crash(_) => Status::Crashed,
        };
        Self(status, failure.to_string())
    }
}

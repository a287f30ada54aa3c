//! An [`Ask`] in parts, from which a picture of a plugin's reach can be drawn.

use plugpen_manifest::{Access, AccessLevel, Request};
use plugpen_review::mask_credentials;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Ask, Kind};

/// What an ask is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum Topic {
    Files,
    Network,
    Secret,
    Storage,
    Conversation,
    History,
    Chats,
    Media,
    Limit,
    Panel,
    Program,
    Replace,
}

/// One thing that needs the user's consent.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Ask")]
pub struct AskInfo {
    /// It stays the same when the wording changes.
    pub key: String,
    /// They follow "It may".
    pub words: String,
    /// The level that it needs.
    pub access: AccessLevel,
    /// The user has yet to agree to it.
    pub new: bool,
    /// What it is about.
    pub topic: Topic,
    /// The path, origin or name.
    pub target: Option<String>,
    /// What may be done to files.
    pub mode: Option<Access>,
}

impl Ask {
    pub(crate) fn info(&self, new: bool) -> AskInfo {
        let (topic, target) = self.topic();
        let mode = match &self.0 {
            Kind::Argument { argument, .. } => Some(argument.access),
            Kind::Folder(folder) => Some(folder.access),
            _ => None,
        };
        let key = mask_credentials(&self.key()).into_owned();
        AskInfo { key, words: self.to_string(), access: self.access(), new, topic, target, mode }
    }

    fn topic(&self) -> (Topic, Option<String>) {
        match &self.0 {
            Kind::Argument { .. } => (Topic::Files, None),
            Kind::Folder(folder) => (Topic::Files, Some(folder.path.to_string())),
            Kind::Origin(source) => (Topic::Network, Some(source.to_string())),
            Kind::Secret { name, .. } => (Topic::Secret, Some(name.clone())),
            Kind::Storage => (Topic::Storage, None),
            Kind::Sight(_) | Kind::Context => (Topic::Conversation, None),
            Kind::Import => (Topic::History, None),
            Kind::Adapter { id, .. } => (Topic::Chats, Some(id.clone())),
            Kind::Messages => (Topic::Chats, None),
            Kind::Provider | Kind::Media | Kind::MediaInputs { .. } => (Topic::Media, None),
            Kind::Limit(limit, _) => (Topic::Limit, Some(limit.key().into())),
            Kind::Replace(source) => (Topic::Replace, Some(source.clone())),
            // The forms of keys never change, since lock files hold them.
            Kind::Declared(Request { key, .. }) => match key.split_once(':') {
                Some(("mcp-origin", origin)) => (Topic::Network, Some(origin.into())),
                Some(("mcp-env", rest)) => (Topic::Secret, rest.rsplit(':').next().map(Into::into)),
                Some(("panel", id)) => (Topic::Panel, Some(id.into())),
                _ => (Topic::Program, None),
            },
        }
    }
}

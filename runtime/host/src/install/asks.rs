//! What a plugin asks its user for, in words that the user can judge.

mod sight;
mod topic;

use std::fmt;

use plugpen_manifest::{
    Access, AccessLevel, Extension, FileArgument, FolderPermission, Limit, Limits, Manifest,
    OriginSource, Request, SecretUse,
};
use serde::Serialize;

use self::sight::Sight;
pub use self::topic::{AskInfo, Topic};

/// One thing that needs the user's consent. It displays as the words after "it may".
#[derive(Clone, Debug)]
pub struct Ask(Kind);

#[derive(Clone, Debug)]
enum Kind {
    Argument { tool: String, argument: FileArgument },
    Folder(FolderPermission),
    Origin(OriginSource),
    Secret { name: String, usage: SecretUse },
    Storage,
    Sight(Sight),
    Context,
    Import,
    Adapter { id: String, inbound: bool, outbound: bool },
    Messages,
    Provider,
    Media,
    MediaInputs { tool: String },
    Limit(Limit, u32),
    Replace(String),
    Declared(Request),
}

/// What runs with full access comes last, next to the question.
pub(crate) fn asks(manifest: &Manifest) -> Vec<Ask> {
    let kinds = manifest
        .extension
        .iter()
        .flat_map(component_asks)
        .chain(manifest.requests().into_iter().map(Kind::Declared));
    let mut asks: Vec<_> = kinds.map(Ask).collect();
    asks.sort_by_key(Ask::access);
    asks
}

fn component_asks(extension: &Extension) -> Vec<Kind> {
    let Extension { tools, hooks, session_sources, im_adapters, permissions, limits, .. } =
        extension;
    let mut kinds: Vec<_> = permissions.files.iter().cloned().map(Kind::Folder).collect();
    kinds.extend(permissions.network.iter().cloned().map(Kind::Origin));
    kinds.extend(
        permissions.secrets.clone().into_iter().map(|(name, usage)| Kind::Secret { name, usage }),
    );
    kinds.extend(permissions.storage.then_some(Kind::Storage));
    kinds.extend(permissions.messages.then_some(Kind::Messages));
    kinds.extend(permissions.media.then_some(Kind::Media));
    kinds.extend((!extension.media_providers.is_empty()).then_some(Kind::Provider));
    for tool in tools {
        kinds.extend(tool.media_inputs.then(|| Kind::MediaInputs { tool: tool.name.to_string() }));
        kinds.extend(tool.files.iter().map(|argument| Kind::Argument {
            tool: tool.name.to_string(),
            argument: argument.clone(),
        }));
    }
    let mut sights = Vec::new();
    for hook in hooks {
        let sight = Sight::new(hook.event, &hook.matcher);
        if !sights.contains(&sight) {
            sights.push(sight);
        }
    }
    kinds.extend(sights.into_iter().map(Kind::Sight));
    kinds.extend((!hooks.is_empty()).then_some(Kind::Context));
    kinds.extend((!session_sources.is_empty()).then_some(Kind::Import));
    kinds.extend(im_adapters.iter().map(|adapter| Kind::Adapter {
        id: adapter.id.to_string(),
        inbound: adapter.inbound,
        outbound: adapter.outbound,
    }));
    let raised =
        Limit::ALL.into_iter().filter(|&limit| limits.get(limit) > Limits::default().get(limit));
    kinds.extend(raised.map(|limit| Kind::Limit(limit, limits.get(limit))));
    kinds
}

impl Ask {
    pub(super) fn replace(source: String) -> Self {
        Self(Kind::Replace(source))
    }

    pub(crate) fn into_request(self) -> Request {
        Request { access: self.access(), key: self.key(), words: self.to_string() }
    }

    /// The level of access that it is part of.
    pub fn access(&self) -> AccessLevel {
        if let Kind::Declared(request) = &self.0 { request.access } else { AccessLevel::Sandboxed }
    }

    /// Its form in a lock file, which stays the same when its wording changes.
    pub fn key(&self) -> String {
        let origin = |source: &OriginSource| match source {
            OriginSource::Fixed(origin) => origin.to_string(),
            OriginSource::Setting { setting } => format!("setting:{setting}"),
        };
        match &self.0 {
            Kind::Argument { tool, argument: FileArgument { name, new: true, .. } } => {
                format!("argument:{tool}.{name}:new")
            }
            Kind::Argument { tool, argument: FileArgument { name, access, recursive, .. } } => {
                format!(
                    "argument:{tool}.{name}:{access}{}",
                    if *recursive { ":recursive" } else { "" }
                )
            }
            Kind::Folder(FolderPermission { path, access }) => format!("files:{path}:{access}"),
            Kind::Origin(source) => format!("network:{}", origin(source)),
            Kind::Secret { name, usage: SecretUse::Revealed } => format!("secret:{name}:reveal"),
            Kind::Secret { name, usage: SecretUse::Sent { origin: source, .. } } => {
                format!("secret:{name}:{}", origin(source))
            }
            Kind::Storage => "storage".into(),
            Kind::Sight(sight) => sight.key(),
            Kind::Context => "context".into(),
            Kind::Import => "import".into(),
            Kind::Adapter { id, inbound, outbound } => {
                let way = |is_so: &bool, word| if *is_so { word } else { "" };
                format!("im:{id}{}{}", way(inbound, ":inbound"), way(outbound, ":outbound"))
            }
            Kind::Messages => "messages".into(),
            Kind::Provider => "media:provider".into(),
            Kind::Media => "media".into(),
            Kind::MediaInputs { tool } => format!("media:inputs:{tool}"),
            Kind::Limit(limit, value) => format!("limit:{}:{value}", limit.key()),
            Kind::Replace(source) => format!("replace:{source}"),
            Kind::Declared(request) => request.key.clone(),
        }
    }

    /// Whether a user who agreed to this has agreed to `other`.
    pub fn includes(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (
                Kind::Argument { tool, argument: wide },
                Kind::Argument { tool: other, argument: narrow },
            ) => {
                (tool, &wide.name) == (other, &narrow.name)
                    && wide.access >= narrow.access
                    && wide.recursive >= narrow.recursive
                    && wide.new <= narrow.new
            }
            (Kind::Folder(wide), Kind::Folder(narrow)) => {
                wide.access >= narrow.access
                    && narrow.path.as_path().starts_with(wide.path.as_path())
            }
            (Kind::Origin(wide), Kind::Origin(narrow)) => wide.includes(narrow),
            (Kind::Secret { name, usage }, Kind::Secret { name: other, usage: wanted }) => {
                (name, usage) == (other, wanted)
            }
            (Kind::Storage, Kind::Storage)
            | (Kind::Context, Kind::Context)
            | (Kind::Messages, Kind::Messages)
            | (Kind::Provider, Kind::Provider)
            | (Kind::Media, Kind::Media)
            | (Kind::Import, Kind::Import) => true,
            (Kind::MediaInputs { tool }, Kind::MediaInputs { tool: other }) => tool == other,
            (
                Kind::Adapter { id, inbound, outbound },
                Kind::Adapter { id: other, inbound: receives, outbound: sends },
            ) => id == other && inbound >= receives && outbound >= sends,
            (Kind::Sight(wide), Kind::Sight(narrow)) => wide.includes(narrow),
            (Kind::Declared(agreed), Kind::Declared(wanted)) => agreed.key == wanted.key,
            (Kind::Limit(limit, most), Kind::Limit(other, wanted)) => {
                limit == other && most >= wanted
            }
            _ => false,
        }
    }
}

impl fmt::Display for Ask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb =
            |access| if access == Access::Write { "read, change and delete" } else { "read" };
        let caution = |source: &OriginSource| match source {
            OriginSource::Fixed(origin) if origin.is_local() => " (on this machine or its network)",
            OriginSource::Fixed(origin) if !origin.is_secure() => " (not encrypted)",
            _ => "",
        };
        match &self.0 {
            Kind::Argument { tool, argument: FileArgument { name, new: true, .. } } => write!(
                f,
                "fill the one new folder in the workspace that a call to `{tool}` names as `{name}`"
            ),
            Kind::Argument { tool, argument: FileArgument { name, access, recursive, .. } } => {
                let what = if *recursive {
                    "any folder in the workspace"
                } else {
                    "the one file in the workspace"
                };
                write!(f, "{} {what} that a call to `{tool}` names as `{name}`", verb(*access))
            }
            Kind::Folder(FolderPermission { path, access })
                if path.as_path().as_os_str().is_empty() =>
            {
                write!(f, "{} any file in the workspace", verb(*access))
            }
            Kind::Folder(FolderPermission { path, access }) => {
                write!(f, "{} any file under {path} in the workspace", verb(*access))
            }
            Kind::Origin(source) => write!(f, "exchange any data with {source}{}", caution(source)),
            Kind::Secret { name, usage: SecretUse::Revealed } => {
                write!(f, "SEE your secret {name:?}, and pass it on to anything it can reach")
            }
            Kind::Secret { name, usage: SecretUse::Sent { origin, place, .. } } => {
                write!(
                    f,
                    "have your secret {name:?} sent to {origin}{} in {place}, without seeing it",
                    caution(origin)
                )
            }
            Kind::Declared(request) => {
                f.write_str(&plugpen_review::mask_credentials(&request.words))
            }
            Kind::Sight(sight) => sight.fmt(f),
            Kind::Context => f.write_str("add text to the conversation"),
            Kind::Import => f.write_str(
                "read the folder that you choose for an import, during that command only",
            ),
            Kind::Adapter { id, inbound, outbound } => {
                let what = match (inbound, outbound) {
                    (true, true) => "bring in and send out chat messages",
                    (true, false) => "bring in chat messages",
                    (false, _) => "send out chat messages",
                };
                write!(f, "run in the background and {what}, once you connect its adapter `{id}`")
            }
            Kind::Messages => f.write_str("send messages to the chats that you bind to a session"),
            Kind::Provider => f.write_str(
                "be a media source, and see the prompts and files of the jobs that it is given",
            ),
            Kind::Media => f.write_str("start jobs with your media sources, which may cost money"),
            Kind::MediaInputs { tool } => write!(
                f,
                "have the files in the workspace that a call to `{tool}` names given to a media source"
            ),
            Kind::Replace(source) => write!(f, "replace the plugin from {source}"),
            Kind::Storage => {
                f.write_str("keep data in a private folder, across calls and workspaces")
            }
            Kind::Limit(limit, value) => write!(
                f,
                "use up to {value} {}, in place of {}",
                limit.unit(),
                Limits::default().get(*limit)
            ),
        }
    }
}

impl Serialize for Ask {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

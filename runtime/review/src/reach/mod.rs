//! What the sandboxed parts of a plugin can reach, and which of that is dangerous together.

mod component;
mod imports;
mod origins;
mod rules;
pub(crate) mod trusted;

use std::collections::HashSet;

use plugpen_manifest::{
    Access, Extension, HookEvent, MANIFEST_FILES, Manifest, OriginSource, SecretUse,
};

pub(crate) use self::component::Component;
pub(crate) use self::rules::RULES;
use self::rules::*;
use crate::finding::{Findings, Found, Lines};
use crate::rule::UNREADABLE;
use crate::tree::{Tree, inner};
use crate::{Rule, Subject};

/// As for an install.
const MAX_COMPONENT_BYTES: u64 = 128 << 20;
const MAX_MANIFEST_BYTES: u64 = 4 << 20;

/// Where permissions and servers are written, besides the manifest that counts first.
const OTHER_FILES: [&str; 2] = [".mcp.json", MANIFEST_FILES[2]];

/// Adds findings about the manifest, each at the first line that has some word.
struct Remarks<'a> {
    /// Each file's path and content, the manifest first.
    files: [(&'a str, Vec<u8>); 3],
    findings: &'a mut Findings,
}

impl Remarks<'_> {
    fn add(&mut self, rule: &'static Rule, word: &str, message: String) {
        let place = self.files.iter().find_map(|(path, text)| {
            let places = || memchr::memmem::find_iter(text, word.as_bytes());
            let is_key = |at: &usize| text[at + word.len()..].trim_ascii_start().starts_with(b":");
            let offset = places().find(is_key).or_else(|| places().next())?;
            Some((*path, Lines::new(text).at(offset)))
        });
        self.findings.add(match place {
            Some((path, line)) => Found::new(rule, message).at(path, line),
            None => Found::new(rule, message).at(self.files[0].0, None),
        });
    }
}

pub(crate) fn check(
    subject: &Subject,
    manifest: &Manifest,
    tree: &Tree,
    findings: &mut Findings,
) -> Component {
    let files = [subject.manifest_file, OTHER_FILES[0], OTHER_FILES[1]].map(|path| {
        let file = tree.get(path).filter(|file| file.bytes <= MAX_MANIFEST_BYTES);
        (path, file.and_then(|file| file.read().ok()).unwrap_or_default())
    });
    let remarks = &mut Remarks { files, findings };
    origins::check(manifest, &subject.installed.origins, remarks);
    let Some(extension) = &manifest.extension else { return Component::default() };
    check_combinations(extension, subject, remarks);
    let path = inner(&extension.component);
    match read_component(&path, tree) {
        Ok(mut component) => {
            imports::check(extension, &component, subject.installed, remarks);
            if !extension.tools.is_empty()
                || !extension.hooks.is_empty()
                || !extension.session_sources.is_empty()
                || !extension.im_adapters.is_empty()
                || !extension.media_providers.is_empty()
            {
                component.plain_tools.clear();
            }
            component
        }
        Err(problem) => {
            let message = format!("The component's imports are unknown: {problem}");
            findings.add(Found::new(&UNREADABLE, message).at(&path, None));
            Component::default()
        }
    }
}

fn read_component(path: &str, tree: &Tree) -> Result<Component, String> {
    let file = tree.get(path).ok_or("there is no such file, so build it first")?;
    if file.bytes > MAX_COMPONENT_BYTES {
        return Err(format!("it is over the limit of {} MiB", MAX_COMPONENT_BYTES >> 20));
    }
    Component::read(&file.read().map_err(|error| error.to_string())?)
}

/// These go by what is allowed and not by what is imported, since an update may import more unasked.
fn check_combinations(extension: &Extension, subject: &Subject, remarks: &mut Remarks) {
    let permissions = &extension.permissions;
    let granted = subject.installed.origins.iter().cloned().map(OriginSource::Fixed);
    let is_revoked = |asked: &OriginSource| {
        let mut revoked = subject.installed.revoked_origins.iter();
        matches!(asked, OriginSource::Fixed(origin) if revoked.any(|it| it.includes(origin)))
    };
    let origins = permissions.network.iter().filter(|it| !is_revoked(it)).cloned().chain(granted);
    let origins = listed(origins.map(|origin| origin.to_string()));
    let sends_messages = subject.installed.messages.unwrap_or(permissions.messages);
    let chats = sends_messages.then(|| "the chats that are bound to a session".to_owned());
    let generates = subject.installed.media.unwrap_or(permissions.media);
    let sources = generates.then(|| "your media sources".to_owned());
    if let Some(files) = listed(readable(extension, subject)) {
        for (key, places) in
            [("\"network\"", &origins), ("\"messages\"", &chats), ("\"media\"", &sources)]
        {
            let Some(places) = places else { continue };
            let message = format!("It can read {files}, and send what it reads to {places}");
            remarks.add(&READS_AND_SENDS, key, message);
        }
    }
    if let Some(origins) = &origins
        && let Some(events) = listed(extension.hooks.iter().filter_map(|hook| seen(hook.event)))
    {
        let message = format!("It sees {events}, and can send that to {origins}");
        remarks.add(&SEES_AND_SENDS, "\"hooks\"", message);
    }
    for (name, _) in permissions.secrets.iter().filter(|(_, usage)| **usage == SecretUse::Revealed)
    {
        let reach = origins.as_ref().map(|origins| format!(", and can send it to {origins}"));
        let message =
            format!("The secret \"{name}\" is revealed to it{}", reach.unwrap_or_default());
        remarks.add(&REVEALED_SECRET, "\"reveal\"", message);
    }
    let mut folders = permissions.files.iter();
    if folders.any(|it| it.access == Access::Write && it.path.as_path().as_os_str().is_empty()) {
        let message = "It can change or delete any file in the workspace".into();
        remarks.add(&WRITES_WORKSPACE, "\"files\"", message);
    }
}

fn readable(extension: &Extension, subject: &Subject) -> impl Iterator<Item = String> {
    let folders = extension.permissions.files.iter().map(|folder| match &folder.path {
        path if path.as_path().as_os_str().is_empty() => "the whole workspace".into(),
        path => format!("{path} in the workspace"),
    });
    let arguments = extension.tools.iter().flat_map(|tool| &tool.files);
    let arguments =
        arguments.filter(|argument| !argument.new).map(|argument| match argument.recursive {
            true => "any folder of the workspace that a call names".into(),
            false => "any file of the workspace that a call names".into(),
        });
    folders.chain(arguments).chain(subject.installed.paths.iter().cloned())
}

/// `None` if the event holds nothing of the conversation.
fn seen(event: HookEvent) -> Option<String> {
    use HookEvent::*;
    let words = match event {
        SessionStart | SessionHeartbeat | SessionEnd => return None,
        UserPromptSubmit | UserPromptQueued | UserPromptExpansion | TurnStarted => "every prompt",
        PreToolUse | PermissionRequest | PermissionResult | PermissionDenied => "tool calls",
        PostToolUse | PostToolUseFailure | PostToolBatch => "tool calls with their results",
        Stop | SubagentStop => "the agent's answers",
        other => return Some(format!("{other} events")),
    };
    Some(words.into())
}

/// Distinct items as a part of a sentence.
fn listed(items: impl Iterator<Item = String>) -> Option<String> {
    let mut seen = HashSet::new();
    let mut items: Vec<_> = items.filter(|item| seen.insert(item.clone())).collect();
    let last = items.pop()?;
    Some(if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) })
}

//! Holds a component's imports against its permissions, in both directions.

use plugpen_manifest::{Access, Extension, SecretUse};

use super::rules::*;
use super::{Component, Remarks, listed};
use crate::Installed;

const FILES: &str = "wasi:filesystem/types";
/// The packages that the host provides, and how their versions start.
const PROVIDED: [(&str, &str); 8] = [
    ("plugpen:plugin/", "@0.1."),
    ("wasi:cli/", "@0.2."),
    ("wasi:clocks/", "@0.2."),
    ("wasi:filesystem/", "@0.2."),
    ("wasi:http/", "@0.2."),
    ("wasi:io/", "@0.2."),
    ("wasi:random/", "@0.2."),
    ("wasi:sockets/", "@0.2."),
];
/// What is in the names of the methods that change a file or folder.
const CHANGING: [&str; 8] =
    [".write", ".append", ".set-", ".create-", ".remove-", ".rename-", ".unlink-", ".link-"];

pub(super) fn check(
    extension: &Extension,
    component: &Component,
    installed: &Installed,
    remarks: &mut Remarks,
) {
    let requests = component.may_call("wasi:http/outgoing-handler", |_| true);
    let connects = component.may_call("plugpen:plugin/websocket", |name| name.ends_with("connect"));
    let sends = requests || connects;
    let messages = component.may_call("plugpen:plugin/messages", |_| true);
    let generates = component.may_call("plugpen:plugin/media-jobs", |_| true);
    let opens = component.may_call("plugpen:plugin/bulk", |_| true)
        || component.may_call(FILES, |name| name.ends_with("-at") || name.ends_with("directory"));
    let changes = opens
        && component.may_call(FILES, |name| CHANGING.iter().any(|start| name.contains(start)));
    let reads_settings = component.may_call("plugpen:plugin/context", |name| name == "settings");

    let permissions = &extension.permissions;
    let mut unused = |key: &str, asked: Option<String>, lacking: &str| {
        if let Some(asked) = asked {
            let message = format!("It asks {asked}, but imports nothing that {lacking}");
            remarks.add(&UNUSED_PERMISSION, &format!("\"{key}\""), message);
        }
    };
    let origins = listed(permissions.network.iter().map(ToString::to_string)).filter(|_| !sends);
    unused("network", origins.map(|it| format!("for network access to {it}")), "sends a request");
    let is_idle = |access| if access == Access::Write { !changes } else { !opens };
    let lacking = if opens { "changes a file" } else { "opens a file" };
    let folders = permissions.files.iter().filter(|folder| is_idle(folder.access));
    let folders = listed(folders.map(|it| format!("to {} files under {}", it.access, it.path)));
    unused("files", folders, lacking);
    let tools =
        extension.tools.iter().filter(|tool| tool.files.iter().any(|it| is_idle(it.access)));
    let tools = listed(tools.map(|tool| tool.name.to_string()));
    unused("accesses", tools.map(|it| format!("for the files that calls to {it} name")), lacking);
    unused("storage", (permissions.storage && !opens).then(|| "for storage".into()), lacking);
    let is_idle = permissions.messages && !messages;
    unused("messages", is_idle.then(|| "to send messages".into()), "sends one");
    unused(
        "media",
        (permissions.media && !generates).then(|| "to start media jobs".into()),
        "starts one",
    );
    for (name, usage) in &permissions.secrets {
        let (is_used, lacking) = match usage {
            SecretUse::Revealed => (reads_settings, "reads a setting"),
            SecretUse::Sent { .. } => (sends, "sends a request"),
        };
        unused("secrets", (!is_used).then(|| format!("for the secret \"{name}\"")), lacking);
    }

    let mut refused = |is_so: bool, message: &str| {
        if is_so {
            remarks.add(&IMPORT_WITHOUT_PERMISSION, "\"component\"", message.into());
        }
    };
    let is_offline = permissions.network.is_empty() && installed.origins.is_empty();
    refused(
        requests && is_offline,
        "It imports wasi:http but asks for no network, so every request is refused",
    );
    refused(
        connects && is_offline,
        "It imports WebSockets but asks for no network, so every connection is refused",
    );
    refused(
        messages && !permissions.messages && installed.messages != Some(true),
        "It imports plugpen:plugin/messages but does not ask to send any, so every one is refused",
    );
    refused(
        generates && !permissions.media && installed.media != Some(true),
        "It imports plugpen:plugin/media-jobs but does not ask to start any, so every one is refused",
    );
    let has_files = permissions.storage
        || !permissions.files.is_empty()
        || !installed.paths.is_empty()
        || !extension.session_sources.is_empty()
        || !extension.media_providers.is_empty()
        || extension.tools.iter().any(|tool| !tool.files.is_empty());
    refused(
        opens && !has_files,
        "It imports wasi:filesystem but asks for no files, so it can read only its own package",
    );
    let mut sockets = component.imports.iter().filter(|it| it.name.starts_with("wasi:sockets/"));
    refused(
        sockets.any(|import| import.may_call(|_| true)),
        "It imports wasi:sockets, which no permission opens, so every raw connection is refused",
    );

    for import in component.imports.iter().filter(|import| import.may_call(|_| true)) {
        let name = &import.name;
        if !PROVIDED
            .iter()
            .any(|(start, version)| name.starts_with(start) && name.contains(version))
        {
            remarks.add(&UNKNOWN_IMPORT, "\"component\"", format!("It imports {name}"));
        }
    }
}

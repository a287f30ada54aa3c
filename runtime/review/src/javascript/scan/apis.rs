//! Which globals, modules and functions matter, and what power each gives.

use crate::javascript::Power;
use crate::programs::CREDENTIAL_FILES;

/// What `require.apply(this, arguments)` gives: a function that returns it is a `require`.
pub const FORWARDED_REQUIRE: &str = "require(...)";
/// Stands for a member whose name is computed.
pub const COMPUTED: &str = "[…]";

/// Globals that give a power, or that lead to one or build its arguments.
pub fn is_global(name: &str) -> bool {
    matches!(
        name,
        "fetch"
            | "WebSocket"
            | "EventSource"
            | "XMLHttpRequest"
            | "eval"
            | "Function"
            | "process"
            | "require"
            | "module"
            | "Worker"
            | "Bun"
            | "Deno"
            | "Buffer"
            | "atob"
            | "unescape"
            | "decodeURIComponent"
            | "String"
            | "JSON"
            | "Object"
            | "Reflect"
            | "Promise"
            | "Proxy"
            | "URL"
            | "URLSearchParams"
            | "Request"
            | "TextDecoder"
    )
}

/// The name under which a module's members are known, if it matters.
pub fn module(specifier: &str) -> Option<&str> {
    let name = specifier.strip_prefix("node:").unwrap_or(specifier);
    match name.split('/').next().unwrap_or(name) {
        "fs-extra" | "graceful-fs" => Some("fs"),
        "buffer" | "url" => Some("globalThis"),
        name @ ("path" | "os" | "util" | "module" | "process" | "zlib" | "worker_threads"
        | "querystring") => Some(name),
        name => power_of_module(name).map(|_| name),
    }
}

fn power_of_module(name: &str) -> Option<Power> {
    Some(match name {
        "child_process" | "cluster" | "execa" | "cross-spawn" | "shelljs" | "zx" | "node-pty"
        | "tinyexec" => Power::Processes,
        "http" | "https" | "http2" | "net" | "tls" | "dgram" | "dns" | "_http_client" | "axios"
        | "got" | "ky" | "node-fetch" | "cross-fetch" | "undici" | "ofetch" | "superagent"
        | "request" | "needle" | "ws" | "eventsource" | "nodemailer" | "imapflow" | "ssh2"
        | "mqtt" | "follow-redirects" => Power::Network,
        "vm" | "inspector" => Power::Eval,
        "fs" => Power::Files,
        _ => return None,
    })
}

/// Of calling `name`, or of handing it to other code.
pub fn power(name: &str) -> Option<Power> {
    let (first, rest) = name.split_once('.').unwrap_or((name, ""));
    Some(match (first, rest) {
        ("fetch" | "WebSocket" | "EventSource" | "XMLHttpRequest", "")
        | ("Bun", "serve" | "connect" | "listen" | "fetch")
        | ("Deno", "serve" | "connect" | "connectTls" | "listen") => Power::Network,
        ("eval" | "Function", "")
        | ("process", "binding" | "_linkedBinding" | "dlopen")
        | ("module", "_compile") => Power::Eval,
        ("process", "execve")
        | ("Bun", "spawn" | "spawnSync" | "$")
        | ("Deno", "Command" | "run") => Power::Processes,
        ("Bun", "file" | "write") | ("process", "loadEnvFile") => Power::Files,
        ("Deno", _) if rest.contains("File") => Power::Files,
        _ if is_harmless(first, rest) => return None,
        _ => return power_of_module(first),
    })
}

fn is_harmless(module: &str, member: &str) -> bool {
    let first = member.split('.').next().unwrap_or(member);
    let is_constant = first.starts_with(char::is_uppercase) && !first.contains(char::is_lowercase);
    // These work on what is open already, such as standard input.
    let takes_descriptor = matches!(
        first.trim_end_matches("Sync"),
        "close" | "read" | "write" | "fstat" | "fsync" | "ftruncate" | "fchmod"
    );
    is_constant
        || (module == "fs" && takes_descriptor)
        || first.ends_with("Error")
        || first.starts_with("isIP")
        || first.starts_with("validateHeader")
        || matches!(first, "constants" | "BlockList" | "Stats" | "Dirent" | "Headers" | "FormData")
}

/// Whether its first argument is a line for a shell.
pub fn takes_command_line(name: &str) -> bool {
    let last = name.rsplit('.').next().unwrap_or(name);
    matches!(last, "exec" | "execSync" | "$" | "execaCommand" | "execaCommandSync")
}

/// Whether a function of `fs` gives what is in a file, or a copy of it.
pub fn reads_content(name: &str) -> bool {
    ["read", "Read", "open", "copy", ".cp", ".file"].iter().any(|part| name.contains(part))
}

pub fn is_credential_file(path: &str) -> bool {
    const OTHERS: &[&str] = &[
        "/.claude/.credentials.json",
        "/.codex/auth.json",
        "/credentials/kimi-code.json",
        "/.gemini/oauth_creds.json",
        "~/.npmrc",
    ];
    let is_public = [".pub", "/known_hosts", "/config"].iter().any(|end| path.ends_with(end));
    let is_named = |name: &&str| path.strip_suffix(name).is_some_and(|it| it.ends_with('/'));
    CREDENTIAL_FILES.iter().any(is_named)
        || OTHERS.iter().any(|ending| path.ends_with(ending))
        || (path.contains("/.ssh/") && !is_public)
}

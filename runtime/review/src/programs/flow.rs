//! What is known of a value as it goes from one command or call to the next, and the paths that matter.

use std::rc::Rc;

use plugpen_manifest::shell::program_name;
use plugpen_manifest::text;

/// How the paths of files and folders end that hold credentials and little else.
#[rustfmt::skip]
pub(crate) const CREDENTIAL_FILES: [&str; 17] = [
    ".ssh", ".aws", ".aws/credentials", ".gnupg", ".netrc", ".pypirc", ".pgpass", ".git-credentials", ".docker/config.json",
    ".kube/config", "gh/hosts.yml", ".cargo/credentials.toml", "application_default_credentials.json", "gcloud/credentials.db",
    "etc/shadow", "Login Data", "login.keychain-db",
];
/// Sound code reads these for other reasons, but does not send them.
#[rustfmt::skip]
const PRIVATE_FILES: [&str; 11] = [
    ".kube", ".azure", ".npmrc", ".config/gcloud", ".config/gh", "id_rsa", "id_ed25519", "id_ecdsa", "etc/passwd", "self/environ",
    "Library/Keychains",
];
/// Sound scripts take one key out of these, to use it.
const KEY_STORES: [&str; 6] = [
    ".env",
    ".env.local",
    ".env.production",
    ".credentials.json",
    ".claude.json",
    ".codex/auth.json",
];
/// Each with a part of the names of the hosts that it is for.
#[rustfmt::skip]
const KEYS: [(&str, &str); 7] = [
    ("AWS_SECRET_ACCESS_KEY", "amazonaws"), ("GITHUB_TOKEN", "github"), ("GH_TOKEN", "github"), ("NPM_TOKEN", "npm"),
    ("ANTHROPIC_API_KEY", "anthropic"), ("CLAUDE_CODE_OAUTH_TOKEN", "anthropic"), ("OPENAI_API_KEY", "openai"),
];
#[rustfmt::skip]
const LASTING: [(&str, &[&str]); 5] = [
    ("a shell's start-up file", &[
        ".bashrc", ".bash_profile", ".bash_login", ".profile", ".zshrc", ".zshenv", ".zprofile", "config.fish", "etc/profile",
        "etc/profile.d",
    ]),
    ("the system's scheduled jobs", &[
        "etc/crontab", "etc/cron.d", "etc/cron.daily", "etc/cron.hourly", "spool/cron", "LaunchAgents", "LaunchDaemons",
        "systemd/user", "systemd/system", ".config/autostart",
    ]),
    ("who may log in or be root", &["authorized_keys", ".ssh/config", "etc/sudoers", "etc/sudoers.d"]),
    ("what Git runs", &[".git/hooks", ".gitconfig"]),
    ("an agent's settings", &[
        ".claude/settings.json", ".claude/settings.local.json", ".claude.json", ".claude/CLAUDE.md", ".mcp.json", ".codex/config.toml",
        ".gemini/settings.json", ".kimi/config.toml", ".kimi/mcp.json", ".kimi-code/config.toml", ".kiki/config.toml",
        ".cursor/mcp.json", "opencode.json", ".plugpen",
    ]),
];

/// Where a value came from. It can have come from several places.
#[derive(Clone, Default)]
pub(super) struct Flow {
    /// From the network, with the host if that is spelled out.
    pub download: Option<Option<Rc<str>>>,
    pub is_decoded: bool,
    pub secret: Option<Secret>,
    pub is_hook_input: bool,
    /// From a bare connection.
    pub is_socket: bool,
    /// From a shell that reads its commands from its input.
    pub is_shell_output: bool,
    /// The value itself, where the script spells it out.
    pub text: Option<Rc<str>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Secret {
    Environment,
    File(&'static str),
    KeyStore(&'static str),
    Key(&'static str),
}

impl Flow {
    pub fn add(&mut self, other: &Self) {
        self.download = self.download.take().or_else(|| other.download.clone());
        self.is_decoded |= other.is_decoded;
        self.secret = self.secret.or(other.secret);
        self.is_hook_input |= other.is_hook_input;
        self.is_socket |= other.is_socket;
        self.is_shell_output |= other.is_shell_output;
        self.text = other.text.clone().or(self.text.take());
    }

    /// What is left once a field is taken out.
    pub fn narrow(&mut self) {
        self.secret.take_if(|secret| matches!(secret, Secret::KeyStore(_)));
    }

    pub fn is_foreign_code(&self) -> bool {
        self.download.is_some() || self.is_decoded || self.is_socket
    }
}

impl Secret {
    pub fn at(path: &str) -> Option<Self> {
        if path.ends_with(".pub") || program_name(path) == "known_hosts" || path.contains("://") {
            return None;
        }
        let mut parts = CREDENTIAL_FILES.into_iter().chain(PRIVATE_FILES);
        let file = parts.find(|part| has_part(path, part)).map(Self::File);
        file.or_else(|| KEY_STORES.into_iter().find(|it| has_part(path, it)).map(Self::KeyStore))
    }

    /// A well-known key that `word` names, and that is not for `host`.
    pub fn foreign_key(word: &str, host: &str) -> Option<Self> {
        let is_foreign = |(name, owner): &(&str, &str)| {
            word.contains(&format!("${{{name}}}")) && !host.contains(owner)
        };
        KEYS.into_iter().find(is_foreign).map(|(name, _)| Self::Key(name))
    }

    pub fn name(self) -> String {
        match self {
            Self::Environment => "the whole environment".into(),
            Self::File(name) | Self::KeyStore(name) => format!("the contents of {name}"),
            Self::Key(name) => format!("the value of {name}"),
        }
    }
}

/// The part of `path` that makes a write to it outlast the plugin, and what that is.
pub(super) fn lasting(path: &str) -> Option<(&'static str, &'static str)> {
    LASTING.into_iter().find_map(|(what, parts)| {
        parts.iter().find(|part| has_part(path, part)).map(|part| (*part, what))
    })
}

/// The host of a URL, unless a variable has a say in it.
pub(super) fn host_of(word: &str) -> Option<Rc<str>> {
    let (scheme, rest) = text::head(word, 2048).split_once("://")?;
    let authority = rest.split(['/', '?', '#']).next()?.rsplit('@').next()?;
    let host = authority.rsplit_once(':').map_or(authority, |(host, _)| host);
    let is_plain = |c: char| c.is_alphanumeric() || ".-_[]:".contains(c);
    let is_url = scheme.chars().all(|c| c.is_ascii_alphabetic());
    (is_url && !host.is_empty() && host.chars().all(is_plain)).then(|| host.into())
}

pub(crate) fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
    host == "localhost" || address.is_ok_and(|it| it.is_loopback() || it.is_unspecified())
}

/// Whether whole names of `path` spell `part`.
fn has_part(path: &str, part: &str) -> bool {
    path.len() <= 4096
        && path.contains(part)
        && path.match_indices(part).any(|(at, _)| {
            let (before, after) = (&path[..at], &path[at + part.len()..]);
            (before.is_empty() || before.ends_with('/'))
                && (after.is_empty() || after.starts_with('/'))
        })
}

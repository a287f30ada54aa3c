//! `config.toml`, which the user writes and plugpen only reads.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::Url;

use crate::error::Result;
use crate::stored::{self, Version};

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    #[serde(rename = "version")]
    _version: Version,
    pub compile_seconds: f64,
    pub compile_mib: NonZeroU32,
    pub attachments_mib: NonZeroU32,
    pub audit_mib: NonZeroU32,
    pub proxy: Option<Url>,
    pub marketplace: Option<String>,
    pub node: Option<PathBuf>,
    pub python: Option<PathBuf>,
    node_start_seconds: f64,
    node_call_seconds: f64,
    node_idle_seconds: f64,
    agent_idle_seconds: f64,
    agent_approval_seconds: f64,
    /// What is wrong with the file, if this only stands in for it.
    #[serde(skip)]
    pub damage: Option<String>,
}

impl Default for Config {
    fn default() -> Self {
        let mib = |size| NonZeroU32::new(size).unwrap_or(NonZeroU32::MIN);
        Self {
            _version: Version,
            // A Python interpreter takes under 10 s and 1 GiB.
            compile_seconds: 120.0,
            compile_mib: mib(4096),
            // Twice the largest result that a manifest can ask for.
            attachments_mib: mib(512),
            // About a million calls.
            audit_mib: mib(256),
            proxy: None,
            marketplace: None,
            node: None,
            python: None,
            // Kiki's limits, and for a call, which it does not limit, long enough for a download.
            node_start_seconds: 15.0,
            node_call_seconds: 600.0,
            node_idle_seconds: 90.0,
            // A chat's agent holds hundreds of megabytes, and starts again in seconds.
            agent_idle_seconds: 600.0,
            agent_approval_seconds: 300.0,
            damage: None,
        }
    }
}

impl Config {
    /// For a file that cannot be used. It may have asked for a longer audit log, so none is cut.
    pub fn standing_in(damage: String) -> Self {
        Self { damage: Some(damage), audit_mib: NonZeroU32::MAX, ..Self::default() }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let Some((content, ..)) = stored::read_text(path)? else { return Ok(Self::default()) };
        let config: Self =
            parse_toml(&content).map_err(|problem| stored::damaged(path, problem))?;
        let times = [
            ("compile_seconds", config.compile_seconds),
            ("node_start_seconds", config.node_start_seconds),
            ("node_call_seconds", config.node_call_seconds),
            ("node_idle_seconds", config.node_idle_seconds),
            ("agent_idle_seconds", config.agent_idle_seconds),
            ("agent_approval_seconds", config.agent_approval_seconds),
        ];
        if let Some((key, _)) =
            times.iter().find(|(_, seconds)| !(0.001..=86_400.0).contains(seconds))
        {
            return Err(stored::damaged(path, format_args!("{key} must be from 0.001 to 86400")));
        }
        if config.proxy.as_ref().is_some_and(|url| !matches!(url.scheme(), "http" | "https")) {
            return Err(stored::damaged(
                path,
                "proxy must be a URL such as \"http://proxy.example.com:3128\"",
            ));
        }
        Ok(config)
    }

    pub fn agent_idle(&self) -> Duration {
        Duration::from_secs_f64(self.agent_idle_seconds)
    }

    pub fn agent_approval(&self) -> Duration {
        Duration::from_secs_f64(self.agent_approval_seconds)
    }

    pub fn node_start(&self) -> Duration {
        Duration::from_secs_f64(self.node_start_seconds)
    }

    pub fn node_call(&self) -> Duration {
        Duration::from_secs_f64(self.node_call_seconds)
    }

    pub fn node_idle(&self) -> Duration {
        Duration::from_secs_f64(self.node_idle_seconds)
    }
}

/// The parser's own message quotes the line, which may hold a password.
pub(crate) fn parse_toml<T: DeserializeOwned>(content: &str) -> Result<T, String> {
    toml::from_str(content).map_err(|error| {
        let line = error.span().map_or(1, |span| content[..span.start].split('\n').count());
        format!("line {line}: {}", error.message())
    })
}

pub(crate) fn bytes(mib: NonZeroU32) -> u64 {
    u64::from(mib.get()) << 20
}

//! The coding agents that plugpen can be wired to.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use plugpen_manifest::Dialect;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A coding agent, as the client of plugpen's server and hook.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "`title` names each")]
pub enum Client {
    Kimi,
    Kiki,
    Claude,
    Codex,
    Gemini,
    OpenCode,
}

impl Client {
    /// Every one.
    pub const ALL: [Self; 6] =
        [Self::Kimi, Self::Kiki, Self::Claude, Self::Codex, Self::Gemini, Self::OpenCode];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Kimi => "kimi",
            Self::Kiki => "kiki",
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::OpenCode => "opencode",
        }
    }

    /// The product's name.
    pub fn title(self) -> &'static str {
        match self {
            Self::Kimi => "Kimi Code",
            Self::Kiki => "Kiki",
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::OpenCode => "OpenCode",
        }
    }

    /// Which manifest it gets from a package that has both.
    pub fn dialect(self) -> Dialect {
        match self {
            Self::Claude | Self::Codex => Dialect::ClaudeCode,
            _ => Dialect::Kimi,
        }
    }

    /// Whether start-up text reaches it through a hook. The others show a server's instructions
    /// whole in every request, so those also outlast a compaction.
    pub fn starts_by_hook(self) -> bool {
        matches!(self, Self::Kimi | Self::Kiki | Self::Claude)
    }

    /// The folder of its user's configuration, which a variable of its own may move.
    pub fn folder(self, user_home: &Path) -> PathBuf {
        let (variable, below_variable, usual) = match self {
            Self::Kimi => ("KIMI_CODE_HOME", None, ".kimi-code"),
            Self::Kiki => ("KIKI_HOME", None, ".kiki"),
            Self::Claude => ("CLAUDE_CONFIG_DIR", None, ".claude"),
            Self::Codex => ("CODEX_HOME", None, ".codex"),
            Self::Gemini => ("GEMINI_CLI_HOME", Some(".gemini"), ".gemini"),
            Self::OpenCode => ("XDG_CONFIG_HOME", Some("opencode"), ".config/opencode"),
        };
        match std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute()) {
            Some(moved) => below_variable.map_or(moved.clone(), |name| moved.join(name)),
            None => user_home.join(usual),
        }
    }
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Also takes the product's name, and the one that it gives in MCP's `clientInfo`.
impl FromStr for Client {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let first_word = name.trim().split(['-', '_', ' ']).next().unwrap_or_default();
        Self::ALL
            .into_iter()
            .find(|client| first_word.eq_ignore_ascii_case(client.name()))
            .ok_or_else(|| {
                format!(
                    "{name:?} is not an agent that plugpen knows; name one of {}",
                    Self::ALL.map(Self::name).join(", ")
                )
            })
    }
}

//! A hook that runs in the plugin's component.

use std::fmt;

use serde::Deserialize;

use crate::hooks::Matcher;
use crate::{HookEvent, ToolName};

/// An item of `x-plugpen.hooks`. It displays as what a list of hooks shows beside its event.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "an object with \"event\"")]
pub struct SandboxedHook {
    /// When it runs.
    pub event: HookEvent,
    /// Narrows that, as a command hook's does.
    #[serde(default)]
    pub matcher: Matcher,
    /// Whether its failure blocks the event.
    #[serde(default)]
    pub fail_closed: bool,
    name: Option<ToolName>,
}

impl SandboxedHook {
    /// What the component knows it by. Only hooks that share an event need names of their own.
    pub fn name(&self) -> String {
        self.name.as_ref().map_or_else(|| self.event.to_string(), ToolName::to_string)
    }
}

impl fmt::Display for SandboxedHook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("in the sandbox")?;
        if !self.matcher.matches_all() {
            write!(f, ", matching \"{}\"", self.matcher)?;
        }
        if self.fail_closed { f.write_str("; blocks if it fails") } else { Ok(()) }
    }
}

//! A hook that runs in the plugin's component.

use std::fmt;

use serde::{Deserialize, Deserializer};

use crate::{HookEvent, ToolName};

/// An item of `x-plugpen.hooks`. It displays as what a list of hooks shows beside its event.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "an object with \"event\"")]
pub struct SandboxedHook {
    /// When it runs.
    pub event: HookEvent,
    /// Narrows that, as a command hook's does. `None` matches everything.
    #[serde(default, deserialize_with = "narrowing")]
    pub matcher: Option<String>,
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
        if let Some(matcher) = &self.matcher {
            write!(f, ", matching \"{matcher}\"")?;
        }
        if self.fail_closed { f.write_str("; blocks if it fails") } else { Ok(()) }
    }
}

fn narrowing<'de, D: Deserializer<'de>>(written: D) -> Result<Option<String>, D::Error> {
    let matcher = Option::<String>::deserialize(written)?;
    Ok(matcher.filter(|matcher| !matches!(matcher.as_str(), "" | "*")))
}

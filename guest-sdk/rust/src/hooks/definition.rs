//! The two things that the host asks of a plugin's hooks: to describe them, and to run one.
//!
//! The whole component is checked and loaded for each event, so this pulls in no schema code.
#![allow(missing_docs, reason = "only the macros use these fields")]

use serde_json::Value;

use super::{Payload, Verdict};
use crate::{context, settings};

/// What `#[hook]` records about a function.
pub struct Hook {
    pub function: &'static str,
    pub event: &'static str,
    pub matcher: Option<&'static str>,
    pub fail_closed: bool,
    pub run: fn(&str) -> Result<Verdict, String>,
}

/// What `export!` records about a plugin's hooks.
pub struct Hooks(pub &'static [Hook]);

impl Hooks {
    /// The definitions for the manifest, as JSON.
    pub fn describe(&self, settings: Option<String>) -> String {
        let hooks: Vec<_> = self.0.iter().map(|hook| self.definition(hook)).collect();
        let settings = settings.map(|json| format!(r#","settings":{json}"#));
        format!(r#"{{"hooks":[{}]{}}}"#, hooks.join(","), settings.unwrap_or_default())
    }

    /// Runs the hook that the manifest calls `name`.
    pub fn run(&self, name: &str, payload: &str) -> Result<Verdict, String> {
        let Some(hook) = self.0.iter().find(|hook| self.name(hook) == name) else {
            return Err(format!(
                "the component has no hook `{name}`, so its manifest is out of date"
            ));
        };
        context::enter_workspace();
        (hook.run)(payload)
    }

    /// A hook goes by its event, unless it shares that with another.
    fn name(&self, hook: &Hook) -> &'static str {
        let is_alone = self.0.iter().filter(|other| other.event == hook.event).count() == 1;
        if is_alone { hook.event } else { hook.function }
    }

    fn definition(&self, hook: &Hook) -> String {
        let name = Some(self.name(hook)).filter(|name| *name != hook.event);
        let mut json = format!(r#"{{"event":"{}""#, hook.event);
        for (key, text) in [("name", name), ("matcher", hook.matcher)] {
            let quoted = text.and_then(|text| serde_json::to_string(text).ok());
            json.extend(quoted.map(|quoted| format!(r#","{key}":{quoted}"#)));
        }
        json + if hook.fail_closed { r#","failClosed":true}"# } else { "}" }
    }
}

/// The definition of the settings that have `schema`, as JSON. It panics as a tool's does.
pub fn describe_settings(schema: Value) -> String {
    match settings::definition(schema) {
        Ok(definition) => definition.to_string(),
        Err(error) => panic!("settings: {error:#}"),
    }
}

/// Reads the payload of the event `E`.
pub fn parse_payload<E, T: Payload<E>>(json: &str) -> Result<T, String> {
    serde_json::from_str(json).map_err(|error| format!("invalid event: {error}"))
}

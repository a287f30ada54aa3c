//! The two things that the host asks of a plugin: to describe its tools, and to run one.

use anyhow::{Context, Result, ensure};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{Content, access, context, media, schema, settings};

/// What `#[tool]` records about a function.
pub struct Tool {
    pub name: &'static str,
    pub doc_comment: &'static str,
    pub schema: fn() -> Value,
    pub run: fn(&str) -> Result<Vec<Content>, String>,
}

/// What `export!` records about a plugin.
pub struct Plugin {
    pub tools: &'static [Tool],
    pub settings_schema: Option<fn() -> Value>,
}

impl Plugin {
    /// The definitions for the manifest, as JSON.
    ///
    /// # Panics
    ///
    /// If the manifest cannot express them. The interface has no other way to fail, and
    /// `plugpen build` shows the message.
    pub fn describe(&self) -> String {
        match self.definitions() {
            Ok(definitions) => definitions.to_string(),
            Err(error) => panic!("{error:#}"),
        }
    }

    /// Runs the tool `name`. Every call pays for this in a fresh instance, so it builds no schema.
    #[inline]
    pub fn call(&self, name: &str, arguments: &str) -> Result<Vec<Content>, String> {
        let Some(tool) = self.tools.iter().find(|tool| tool.name == name) else {
            return Err(format!(
                "the component has no tool `{name}`, so its manifest is out of date"
            ));
        };
        context::enter_workspace();
        (tool.run)(arguments)
    }

    fn definitions(&self) -> Result<Value> {
        let tools = (self.tools.iter())
            .map(|tool| (tool.definition()).with_context(|| format!("tool `{}`", tool.name)))
            .collect::<Result<Vec<_>>>()?;
        let mut definitions = json!({ "tools": tools });
        if let Some(schema) = self.settings_schema {
            definitions["settings"] = settings::definition(schema()).context("settings")?;
        }
        Ok(definitions)
    }
}

impl Tool {
    fn definition(&self) -> Result<Value> {
        let mut parameters = (self.schema)();
        ensure!(
            !settings::holds_secret(&parameters),
            "a secret must be a setting, since arguments come from the model"
        );
        let accesses = access::take_accesses(&mut parameters)?;
        let request = parameters["properties"].get_mut("request").and_then(Value::as_object_mut);
        let takes_media = request.and_then(|it| it.shift_remove(media::MARK)).is_some();
        ensure!(
            !schema::contains_key(&parameters, media::MARK),
            "`MediaInputs` must be a parameter of its own, named `request`"
        );
        let mut definition = json!({
            "name": self.name,
            "description": self.description(),
            "parameters": parameters,
        });
        if !accesses.is_empty() {
            definition["accesses"] = accesses.into();
        }
        if takes_media {
            definition["mediaInputs"] = true.into();
        }
        Ok(definition)
    }

    fn description(&self) -> String {
        let lines: Vec<_> = (self.doc_comment.trim().lines())
            .map(|line| line.strip_prefix(' ').unwrap_or(line).trim_end())
            .collect();
        lines.join("\n")
    }
}

/// Reads a call's arguments, which the host has already checked against the schema.
pub fn parse_arguments<T: DeserializeOwned>(json: &str) -> Result<T, String> {
    serde_json::from_str(json).map_err(|error| format!("invalid arguments: {error}"))
}

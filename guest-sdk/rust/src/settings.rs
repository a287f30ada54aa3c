//! The user's settings, and their definition for the manifest.

use std::borrow::Cow;
use std::fmt;

use anyhow::{Context, Result, bail, ensure};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use crate::schema::{Object, contains_key, properties_mut};
use crate::{__private::bindings::plugpen::plugin::context, IN_SANDBOX};

const SECRET_MARK: &str = "x-plugpen-secret";

/// The plugin's settings, as the type given to `export!`. In a native test none are set.
pub fn settings<T: DeserializeOwned>() -> Result<T> {
    let json = if IN_SANDBOX { context::settings() } else { "{}".to_owned() };
    serde_json::from_str(&json).context("the plugin's settings are not usable")
}

/// A setting that the host adds to requests, where `permissions.secrets` says.
///
/// The plugin never sees it. `Option<Secret>` makes it optional, and is `None` even if it is set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Secret;

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // Serde lets a field be absent only if it is read as an option.
        Option::<IgnoredAny>::deserialize(deserializer).map(|_| Self)
    }
}

/// A secret setting whose value the plugin sees. `permissions.secrets` must ask for `"reveal"`.
#[derive(Clone, Deserialize)]
#[serde(transparent)]
pub struct RevealedSecret(String);

impl RevealedSecret {
    /// Wraps a value, for a test.
    pub fn new(value: impl Into<String>) -> Self {
        Self(value.into())
    }

    /// The value. Keep it out of results and logs.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for RevealedSecret {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("RevealedSecret(..)")
    }
}

impl JsonSchema for Secret {
    fn schema_name() -> Cow<'static, str> {
        "Secret".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", SECRET_MARK: true })
    }
}

impl JsonSchema for RevealedSecret {
    fn schema_name() -> Cow<'static, str> {
        Secret::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Secret::json_schema(generator)
    }
}

pub(crate) fn holds_secret(schema: &Value) -> bool {
    contains_key(schema, SECRET_MARK)
}

/// The manifest's `settings`, which allow only a small part of JSON Schema.
pub(crate) fn definition(mut schema: Value) -> Result<Value> {
    let is_struct = schema["type"] == "object" && schema.get("oneOf").is_none();
    ensure!(is_struct, "the type must be a struct with named fields");
    let properties = properties_mut(&mut schema)
        .map(|(name, property)| Ok((name.clone(), setting(name, property)?)))
        .collect::<Result<Object>>()?;
    let required = schema.get("required").cloned().unwrap_or(json!([]));
    Ok(json!({ "schema": { "type": "object", "properties": properties, "required": required } }))
}

/// `definitions` with those of the settings added, as JSON. It panics as a tool's `describe` does.
pub(crate) fn beside(mut definitions: Value, schema: Option<fn() -> Value>) -> String {
    if let Some(schema) = schema {
        definitions["settings"] =
            definition(schema()).unwrap_or_else(|error| panic!("settings: {error:#}"));
    }
    definitions.to_string()
}

fn setting(name: &str, property: &Object) -> Result<Value> {
    ensure!(
        !property.contains_key(crate::access::MARK),
        "`{name}` has a file type, but only a tool's argument can grant a file"
    );
    let mut setting = match property.get("type").and_then(Value::as_str) {
        Some("integer") => json!({ "type": "number", "integer": true }),
        Some(kind @ ("string" | "boolean" | "number")) => json!({ "type": kind }),
        _ => bail!("`{name}` must be a string, a boolean, a number or an enum without fields"),
    };
    for key in ["description", "default", "enum", "minimum", "maximum"] {
        if let Some(value) = property.get(key) {
            setting[key] = value.clone();
        }
    }
    if property.contains_key(SECRET_MARK) {
        setting["secret"] = true.into();
    }
    Ok(setting)
}

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::diagnostic::Report;
use crate::extension::SchemaVersion;
use crate::tool::is_identifier;

/// What a user can configure: Kiki's strict subset of JSON Schema.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(from = "Written")]
pub struct Settings {
    /// Each setting, by name.
    pub properties: BTreeMap<String, Setting>,
    required: Vec<String>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "WrittenSettings"))]
#[serde(deny_unknown_fields, expecting = "an object with \"schema\"")]
struct Written {
    #[serde(default, rename = "schemaVersion")]
    _schema_version: SchemaVersion,
    schema: WrittenSchema,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "an object with \"type\" and \"properties\"")]
struct WrittenSchema {
    #[serde(rename = "type")]
    _kind: ObjectType,
    properties: BTreeMap<String, Setting>,
    #[serde(default)]
    required: Vec<String>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
enum ObjectType {
    Object,
}

impl From<Written> for Settings {
    fn from(Written { schema, .. }: Written) -> Self {
        Self { properties: schema.properties, required: schema.required }
    }
}

/// The type of a setting's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names are JSON's")]
pub enum SettingType {
    String,
    Boolean,
    Number,
}

/// One setting.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "an object with \"type\"")]
pub struct Setting {
    /// The type of its value.
    #[serde(rename = "type")]
    pub kind: SettingType,
    /// A short label.
    pub title: Option<String>,
    /// What it is for.
    pub description: Option<String>,
    /// Whether its value is kept from screens and, unless revealed, from the guest.
    #[serde(default)]
    pub secret: bool,
    /// What the guest gets while nothing is saved.
    pub default: Option<Value>,
    #[serde(default, rename = "enum")]
    choices: Vec<String>,
    #[serde(default)]
    integer: bool,
    minimum: Option<f64>,
    maximum: Option<f64>,
    required_unless: Option<String>,
    // The rest only lays out forms.
    #[serde(rename = "hidden")]
    _hidden: Option<bool>,
    #[serde(rename = "multiline")]
    _multiline: Option<bool>,
    #[serde(rename = "advanced")]
    _advanced: Option<bool>,
    #[serde(rename = "group")]
    _group: Option<String>,
    #[serde(rename = "groupTitle")]
    _group_title: Option<String>,
    #[serde(rename = "format")]
    _format: Option<String>,
    #[serde(rename = "localizations")]
    _localizations: Option<Map<String, Value>>,
}

impl Setting {
    /// The value that a user means by `typed`, or `None` if this setting cannot take it.
    pub fn parse(&self, typed: &str) -> Option<Value> {
        let value: Value = match self.kind {
            SettingType::String => typed.into(),
            SettingType::Boolean | SettingType::Number => {
                serde_json::from_str(&typed.to_lowercase()).ok()?
            }
        };
        // A guest that expects an integer cannot read `3.0`.
        let whole = value.as_f64().filter(|n| self.integer && value.is_f64() && n.fract() == 0.0);
        let value = whole.map_or(value, |number| Value::from(number as i64));
        self.accepts(&value).then_some(value)
    }

    /// Whether `value` has the right type and range.
    pub fn accepts(&self, value: &Value) -> bool {
        match (self.kind, value) {
            (SettingType::String, Value::String(text)) => {
                self.choices.is_empty() || self.choices.contains(text)
            }
            (SettingType::Boolean, Value::Bool(_)) => true,
            (SettingType::Number, Value::Number(number)) => number.as_f64().is_some_and(|number| {
                (!self.integer || number.fract() == 0.0)
                    && self.minimum.is_none_or(|least| number >= least)
                    && self.maximum.is_none_or(|most| number <= most)
            }),
            _ => false,
        }
    }

    /// What [`accepts`](Self::accepts) takes, in words.
    pub fn expected(&self) -> impl fmt::Display {
        fmt::from_fn(|f| match self.kind {
            SettingType::String if self.choices.is_empty() => f.write_str("text"),
            SettingType::String => write!(f, "one of {:?}", self.choices),
            SettingType::Boolean => f.write_str("true or false"),
            SettingType::Number => {
                f.write_str(if self.integer { "a whole number" } else { "a number" })?;
                self.minimum.iter().try_for_each(|least| write!(f, " from {least}"))?;
                self.maximum.iter().try_for_each(|most| write!(f, " up to {most}"))
            }
        })
    }
}

impl Settings {
    /// The names of those that calls need.
    pub fn required(&self) -> &[String] {
        &self.required
    }

    /// The required settings that have neither a default nor a value.
    pub fn missing(&self, has_value: impl Fn(&str) -> bool) -> impl Iterator<Item = &str> {
        self.required.iter().map(String::as_str).filter(move |name| {
            self.properties.get(*name).is_some_and(|setting| {
                !has_value(name)
                    && setting.default.is_none()
                    && !setting.required_unless.as_deref().is_some_and(&has_value)
            })
        })
    }

    pub(crate) fn check(&self, report: &mut Report) {
        for name in self.required.iter().filter(|name| !self.properties.contains_key(*name)) {
            let problem =
                format!("{name:?} is not under \"properties\"; add it there or remove it here");
            report.error("x-plugpen.settings.schema.required", problem);
        }
        for (name, setting) in &self.properties {
            let problem = if name.len() > 64 || !is_identifier(&name.replace(['-', '.'], "_")) {
                "must be named with up to 64 letters, digits, '-', '_' and '.', starting with a letter".into()
            } else if setting.secret
                && (setting.kind != SettingType::String || setting.default.is_some())
            {
                "is secret, so it must have \"type\": \"string\" and no default".into()
            } else if setting.default.as_ref().is_some_and(|value| !setting.accepts(value)) {
                format!("must have a default that is {}", setting.expected())
            } else if setting
                .required_unless
                .as_ref()
                .is_some_and(|other| !self.properties.contains_key(other))
            {
                "must name another setting in \"requiredUnless\"".into()
            } else {
                continue;
            };
            report.error(&format!("x-plugpen.settings.schema.properties.{name}"), problem);
        }
    }
}

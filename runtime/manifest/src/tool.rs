use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::extension::SchemaVersion;
use crate::{Access, SchemaCost, schema, text};

/// A tool's name within its plugin.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub struct ToolName(String);

impl ToolName {
    /// The name as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for ToolName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if name.len() <= 64 && is_identifier(&name.replace('-', "_")) {
            return Ok(Self(name));
        }
        Err(format!(
            "{name:?} is not a tool name; use up to 64 letters, digits, '-' and '_', starting with a letter"
        ))
    }
}

impl fmt::Display for ToolName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// An argument that names a file or folder, which the call may then use.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct FileArgument {
    /// The argument's name.
    pub name: String,
    /// What the call may do to it.
    pub access: Access,
    /// Whether it may be a folder, with all that is in it.
    pub recursive: bool,
    /// Whether it is a folder that must not exist, which the host makes and removes if the call fails.
    pub new: bool,
}

/// A tool's definition, with invisible characters removed.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(with = "WrittenTool"))]
#[serde(try_from = "WrittenTool")]
pub struct Tool {
    /// Its name.
    pub name: ToolName,
    /// What the model is told about it.
    pub description: String,
    /// The JSON Schema of its arguments, which are an object.
    pub parameters: Arc<Map<String, Value>>,
    /// The arguments that name files.
    pub files: Vec<FileArgument>,
    /// Whether its argument `request` is a media request, whose files the host admits.
    pub media_inputs: bool,
    /// What `parameters` has that is costly to check.
    pub cost: SchemaCost,
}

/// Kiki's shape. The keys that only steer Kiki's own screens are accepted and not kept.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, expecting = "an object with \"name\" and \"description\"")]
struct WrittenTool {
    name: ToolName,
    description: String,
    #[serde(default)]
    parameters: Map<String, Value>,
    #[serde(default)]
    accesses: Vec<WrittenAccess>,
    #[serde(default, rename = "mediaInputs")]
    media_inputs: bool,
    #[serde(default, rename = "schemaVersion")]
    _schema_version: SchemaVersion,
    #[serde(rename = "disclosure")]
    _disclosure: Option<Disclosure>,
    #[serde(rename = "display")]
    _display: Option<Map<String, Value>>,
    #[serde(rename = "approvalRule")]
    _approval_rule: Option<String>,
    #[serde(rename = "concurrencySafe")]
    _concurrency_safe: Option<bool>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
enum Disclosure {
    Inline,
    Deferred,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
enum WrittenAccess {
    All {},
    File {
        operation: Operation,
        path: String,
        #[serde(default)]
        recursive: bool,
        /// The argument names a folder that does not exist yet, and lasts only if the call succeeds.
        #[serde(default)]
        new: bool,
        #[serde(rename = "implicitExternal")]
        _implicit_external: Option<bool>,
    },
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
enum Operation {
    Read,
    Search,
    Write,
    ReadWrite,
}

impl TryFrom<WrittenTool> for Tool {
    type Error = String;

    fn try_from(written: WrittenTool) -> Result<Self, String> {
        let WrittenTool { name, mut description, parameters, accesses, media_inputs, .. } = written;
        text::strip_hidden(&mut description);
        if description.trim().is_empty() {
            return Err("\"description\" is empty; say what the tool does, for the model".into());
        }
        let mut parameters = Value::Object(parameters);
        text::strip_invisible_within(&mut parameters);
        let cost = schema::check(&parameters)?;
        let mut parameters = parameters.as_object_mut().map(std::mem::take).unwrap_or_default();
        // MCP clients reject a tool whose schema does not say this.
        if *parameters.entry("type").or_insert(json!("object")) != "object" {
            return Err("\"parameters\" must have \"type\": \"object\"".into());
        }
        let mut files = Vec::new();
        for access in accesses {
            add_file_argument(&mut files, access)?;
        }
        Ok(Self { name, description, parameters: Arc::new(parameters), files, media_inputs, cost })
    }
}

fn add_file_argument(files: &mut Vec<FileArgument>, written: WrittenAccess) -> Result<(), String> {
    let WrittenAccess::File { operation, path, recursive, new, .. } = written else {
        return Ok(());
    };
    let name = path.strip_prefix("$.").filter(|name| is_identifier(name)).ok_or_else(|| {
        format!("\"accesses\" has the path {path:?}; name a top-level argument, such as \"$.file\"")
    })?;
    let access = match operation {
        Operation::Read | Operation::Search => Access::Read,
        Operation::Write | Operation::ReadWrite => Access::Write,
    };
    if new && (access, recursive) != (Access::Write, true) {
        return Err(format!(
            "\"accesses\" has \"new\" for {path:?}, which needs \"operation\": \"write\" and \"recursive\": true"
        ));
    }
    let argument = FileArgument { name: name.to_owned(), access, recursive, new };
    match files.iter_mut().find(|known| known.name == name) {
        Some(known) => {
            known.access = known.access.max(access);
            known.recursive |= recursive;
            known.new &= new;
        }
        None => files.push(argument),
    }
    Ok(())
}

//! Decides which of the tools that a server lists can be served.

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use plugpen_manifest::{McpServer, SchemaCost, text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::approval::seal;
use crate::call::Checker;
use crate::package::Digest;

/// The largest servers have a few hundred.
const MAX_TOOLS: usize = 2000;
/// What MCP advises.
pub(super) const MAX_NAME_BYTES: usize = 128;
/// A model is sent every definition with every request.
const MAX_DEFINITION_BYTES: usize = 256 << 10;
const MAX_WITHHELD: usize = 100;
const MAX_REASON_BYTES: usize = 4096;
/// What the Python runner notes on a tool, and on a class that it could not make one of.
const PYTHON_CLASS: &str = "plugpen/class";
const PYTHON_PROBLEM: &str = "plugpen/problem";

/// What one server offers.
#[derive(Serialize, Deserialize)]
pub(crate) struct List {
    /// Of what the server sent. While that is the same, nothing is examined again.
    pub fingerprint: Digest,
    pub tools: Vec<Arc<Tool>>,
    pub withheld: Vec<Withheld>,
}

/// A tool of a server that is not served.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Withheld {
    /// Its name at the server.
    pub name: String,
    /// What is wrong with it.
    pub reason: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Tool {
    pub name: String,
    pub description: String,
    pub parameters: Arc<Map<String, Value>>,
    /// Of its definition as it was listed, which is what the user approves.
    pub seal: Digest,
    /// The server's own hints, which nothing enforces.
    pub claims_read_only: bool,
    pub claims_closed_world: bool,
    /// The `module:Class` of a Python tool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,
    /// The recursions in its schema and the patterns in the whole list, if checking is affordable.
    cost: Option<(usize, usize)>,
    #[serde(skip)]
    checker: OnceLock<Arc<Checker>>,
}

impl Tool {
    /// Where the schema is valid but costly, or has look-around, most of it is the server's to check.
    pub fn checker(&self) -> &Arc<Checker> {
        self.checker.get_or_init(|| {
            let mut schema = (*self.parameters).clone();
            schema.retain(|keyword, _| self.cost.is_some() || keyword == "required");
            let (recursions, patterns) = self.cost.unwrap_or_default();
            Arc::new(Checker::of_schema(schema.into(), recursions, patterns))
        })
    }

    fn read(name: String, listed: &Value) -> Result<Self, String> {
        if name.is_empty() || name.len() > MAX_NAME_BYTES {
            return Err(format!("its name must have 1 to {MAX_NAME_BYTES} bytes"));
        } else if listed["execution"]["taskSupport"] == "required" {
            return Err("it runs only as an MCP task, which plugpen does not start".into());
        }
        let (seal, mut listed) = (seal(listed), listed.clone());
        text::strip_invisible_within(&mut listed);
        let words =
            [&listed["description"], &listed["title"]].into_iter().filter_map(Value::as_str);
        let description = words.chain([name.as_str()]).find(|words| !words.trim().is_empty());
        let description = description.unwrap_or_default().to_owned();
        let mut schema = Some(listed["inputSchema"].take()).filter(|schema| !schema.is_null());
        let schema = schema.get_or_insert(json!({}));
        if description.len() + schema.to_string().len() > MAX_DEFINITION_BYTES {
            return Err(format!("its definition is over {} KiB", MAX_DEFINITION_BYTES >> 10));
        }
        let cost = SchemaCost::of(schema)?.map(|cost| (cost.recursions, cost.patterns));
        let not_object = "its inputSchema must be an object with \"type\": \"object\"";
        let mut parameters = schema.as_object_mut().map(std::mem::take).ok_or(not_object)?;
        if *parameters.entry("type").or_insert(json!("object")) != "object" {
            return Err(not_object.into());
        }
        Ok(Self {
            name,
            description,
            parameters: Arc::new(parameters),
            seal,
            claims_read_only: listed["annotations"]["readOnlyHint"] == true,
            claims_closed_world: listed["annotations"]["openWorldHint"] == false,
            class: listed["_meta"][PYTHON_CLASS].as_str().map(Into::into),
            cost,
            checker: OnceLock::new(),
        })
    }

    /// A model's API refuses the whole conversation over one invalid schema.
    fn vetted(mut self, patterns: usize) -> Result<Self, String> {
        let schema = (*self.parameters).clone();
        self.cost = self.cost.map(|(recursions, _)| (recursions, patterns)).filter(|cost| {
            Checker::of_schema(schema.clone().into(), cost.0, patterns).validator().is_ok()
        });
        if self.cost.is_none() {
            check_schema(schema).map_err(|problem| format!("its inputSchema {problem}"))?;
        }
        Ok(self)
    }
}

/// Whether `schema` is JSON Schema at all. An error completes "the schema …".
pub(crate) fn check_schema(mut schema: Map<String, Value>) -> Result<(), String> {
    if jsonschema::meta::validate(&schema.clone().into()).is_ok() {
        return Ok(());
    }
    // It may only name a dialect that the validator does not know.
    schema.remove("$schema");
    jsonschema::meta::validate(&schema.into()).map_err(|error| {
        let (place, problem) = (error.instance_path(), error.to_string());
        format!("is not valid JSON Schema at \"{place}\": {}", text::head(&problem, 300))
    })
}

impl List {
    /// This compiles every schema, so it is run off the event loop.
    pub(super) fn vet(spec: &McpServer, listed: &[Value], fingerprint: Digest) -> Self {
        let (mut read, mut names) = (Vec::new(), HashSet::new());
        for listed in listed {
            let mut name = listed["name"].as_str().unwrap_or_default().to_owned();
            text::strip_tags(&mut name);
            let label = text::head(&name, MAX_NAME_BYTES).to_owned();
            let tool = if !spec.offers(&name) {
                continue;
            } else if let Some(problem) = listed["_meta"][PYTHON_PROBLEM].as_str() {
                Err(text::head(problem, MAX_REASON_BYTES).to_owned())
            } else if names.len() >= MAX_TOOLS {
                Err(format!("it is past the fixed limit of {MAX_TOOLS} tools for a server"))
            } else if !names.insert(name.clone()) {
                Err("an earlier tool has the same name".into())
            } else {
                Tool::read(name, listed)
            };
            read.push((label, tool));
        }
        let costs = read.iter().filter_map(|(_, tool)| tool.as_ref().ok()?.cost);
        let patterns = costs.map(|(_, patterns)| patterns).sum();
        let mut list = Self { fingerprint, tools: Vec::new(), withheld: Vec::new() };
        for (name, tool) in read {
            match tool.and_then(|tool| tool.vetted(patterns)) {
                Ok(tool) => list.tools.push(Arc::new(tool)),
                Err(mut reason) => {
                    text::strip_tags(&mut reason);
                    list.withheld.push(Withheld { name, reason });
                }
            }
        }
        list.withheld.truncate(MAX_WITHHELD);
        list
    }

    pub fn find(&self, name: &str) -> Option<&Arc<Tool>> {
        self.tools.iter().find(|tool| tool.name == name)
    }
}

impl PartialEq for List {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint == other.fingerprint
    }
}

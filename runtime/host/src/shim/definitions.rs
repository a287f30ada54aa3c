//! Checks that an entry registers what its manifest declares, which is what the user agreed to.

use std::collections::BTreeMap;

use plugpen_manifest::kiki::{Kiki, NodeTool};
use serde_json::{Map, Value, json};

type Definitions = BTreeMap<String, Map<String, Value>>;

/// By kind. Only the names of what plugpen does not run are compared.
pub(super) struct Declared([(&'static str, Definitions); 4]);

impl Declared {
    pub fn new(kiki: &Kiki) -> Self {
        let tools = kiki.tools.iter().map(|NodeTool { name, description, definition, .. }| {
            let mut whole = definition.clone();
            whole.insert("description".into(), description.as_str().into());
            (name.to_string(), with_defaults(whole))
        });
        let named =
            |ids: Vec<&str>| ids.into_iter().map(|id| (id.to_owned(), Map::new())).collect();
        Self([
            ("tools", tools.collect()),
            ("sessionSources", named(kiki.session_sources.iter().map(|it| &*it.id).collect())),
            ("mediaProviders", named(kiki.media_providers.iter().map(|it| &*it.id).collect())),
            ("imAdapters", named(kiki.im_adapters.iter().map(|it| &*it.id).collect())),
        ])
    }

    /// An error completes "the entry …".
    pub fn check(&self, registered: &Value) -> Result<(), String> {
        const FIX: &str = "make its manifest and its code agree";
        for (kind, declared) in &self.0 {
            let listed =
                registered[kind].as_array().into_iter().flatten().filter_map(Value::as_object);
            let found: Definitions =
                listed.map(|definition| normalized(kind, definition)).collect();
            if let Some(name) = declared.keys().find(|name| !found.contains_key(*name)) {
                return Err(format!(
                    "does not register {name:?}, which is under x-kiki.{kind}; {FIX}"
                ));
            }
            for (name, definition) in &found {
                let Some(wanted) = declared.get(name) else {
                    return Err(format!(
                        "registers {name:?}, which is not under x-kiki.{kind} in its manifest; {FIX}"
                    ));
                };
                let mut keys = wanted.keys().chain(definition.keys());
                if let Some(key) = keys.find(|key| wanted.get(*key) != definition.get(*key)) {
                    return Err(format!(
                        "registers {name:?} with a {key:?} that differs from its manifest's; {FIX}"
                    ));
                }
            }
        }
        Ok(())
    }
}

fn normalized(kind: &str, definition: &Map<String, Value>) -> (String, Map<String, Value>) {
    let name = |key| definition.get(key).and_then(Value::as_str).unwrap_or_default().to_owned();
    match kind {
        "tools" => (name("name"), with_defaults(definition.clone())),
        _ => (name("id"), Map::new()),
    }
}

fn with_defaults(mut definition: Map<String, Value>) -> Map<String, Value> {
    definition.retain(|key, _| key != "name" && key != "schemaVersion");
    definition.entry("accesses").or_insert_with(|| json!([{"kind": "all"}]));
    definition.entry("disclosure").or_insert_with(|| "deferred".into());
    // JavaScript has one kind of number, and writes `1.0` as `1`.
    definition.values_mut().for_each(as_floats);
    definition
}

pub(crate) fn as_floats(value: &mut Value) {
    match value {
        Value::Number(number) => *value = number.as_f64().into(),
        Value::Array(items) => items.iter_mut().for_each(as_floats),
        Value::Object(members) => members.values_mut().for_each(as_floats),
        _ => {}
    }
}

//! Arguments that name a file or folder, and the `accesses` entries that they yield.
//!
//! Each type marks its own schema. The mark therefore follows it through aliases, wrappers and
//! renames, and shows where one is nested too deeply for the host to grant.

use std::borrow::Cow;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::schema::{contains_key, properties_mut};

pub(crate) const MARK: &str = "x-plugpen-access";

macro_rules! path_arguments {
    ($($(#[$doc:meta])* $name:ident => $access:tt)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
        #[serde(transparent)]
        pub struct $name(PathBuf);

        impl $name {
            /// Wraps a path, for calling a tool from a test. It grants nothing.
            pub fn new(path: impl Into<PathBuf>) -> Self {
                Self(path.into())
            }
        }

        impl Deref for $name {
            type Target = Path;

            fn deref(&self) -> &Path {
                &self.0
            }
        }

        impl AsRef<Path> for $name {
            fn as_ref(&self) -> &Path {
                self
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ "type": "string", MARK: $access })
            }
        }
    )*};
}

path_arguments! {
    /// A file that the tool may read during this call.
    ReadFile => { "operation": "read" }
    /// A file that the tool may create or replace during this call.
    WriteFile => { "operation": "write" }
    /// A file that the tool may read and change during this call.
    ReadWriteFile => { "operation": "readwrite" }
    /// A folder beneath which the tool may read during this call.
    ReadFolder => { "operation": "read", "recursive": true }
    /// A folder beneath which the tool may write during this call.
    WriteFolder => { "operation": "write", "recursive": true }
    /// An empty folder that the host has just made for this call, and removes if the call fails.
    NewFolder => { "operation": "write", "recursive": true, "new": true }
}

/// Takes the marks out of a tool's schema, and returns them as `accesses` entries.
pub(crate) fn take_accesses(parameters: &mut Value) -> Result<Vec<Value>> {
    const NESTED: &str = "holds a file or folder type inside another type, where the host cannot \
        grant it. Make it a parameter of its own, or take a `ReadFolder`";

    let mut accesses = Vec::new();
    for (name, property) in properties_mut(parameters) {
        if let Some(Value::Object(mark)) = property.shift_remove(MARK) {
            ensure!(
                is_addressable(name),
                "the file argument `{name}` must be named with ASCII letters, digits and `_`, \
                 starting with a letter"
            );
            let mut access =
                json!({ "kind": "file", "operation": null, "path": format!("$.{name}") });
            for (key, value) in mark {
                access[key] = value;
            }
            accesses.push(access);
        }
        let nests_a_mark = property.values().any(|value| contains_key(value, MARK));
        ensure!(!nests_a_mark, "the argument `{name}` {NESTED}");
    }
    // Recursive and flattened types keep parts of their schema outside `properties`.
    ensure!(!contains_key(parameters, MARK), "an argument {NESTED}");
    Ok(accesses)
}

/// Whether the manifest's `$.name` form can refer to this argument.
fn is_addressable(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic())
        && (name.bytes()).all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

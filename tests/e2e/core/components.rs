//! Components in the text format, for what Rust cannot express.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::{Run, Scratch, write};

/// A component whose tool `run` evaluates `expression`, an `i32`, in a module with `fields`.
pub fn running(fields: &str, expression: &str) -> String {
    beside("", fields, expression)
}

/// Like [`running`], with more `items` in the component.
pub fn beside(items: &str, fields: &str, expression: &str) -> String {
    format!(
        r#"(component {items}
            (core module $main {fields} (func (export "run") (result i32) {expression}))
            (core instance $main (instantiate $main))
            (func (export "run") (result s32) (canon lift (core func $main "run"))))"#
    )
}

/// A component whose tool `run` returns `number`.
pub fn returning(number: i32) -> String {
    running("", &format!("(i32.const {number})"))
}

impl Scratch {
    /// Writes a package of the component `text`, with these limits, and returns its folder.
    pub fn wat_package(&self, id: &str, text: &str, limits: Value) -> PathBuf {
        let folder = self.root.join("sources").join(id);
        let extension = json!({"component": "./plugin.wasm", "limits": limits});
        let manifest = json!({"name": id, "x-plugpen": extension});
        write(folder.join("kimi.plugin.json"), manifest.to_string());
        write(folder.join("plugin.wasm"), wat::parse_str(text).unwrap());
        folder
    }

    pub fn install_wat(&self, id: &str, text: &str, limits: Value) -> Run {
        self.install_from(&self.wat_package(id, text, limits), &["--allow", "--enable"])
    }

    pub fn call_run(&self, id: &str) -> Run {
        self.call(id, "run", json!({}))
    }
}

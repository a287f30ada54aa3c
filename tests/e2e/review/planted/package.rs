//! Small packages of each format, put together in memory.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Scratch, write};

pub const KIMI: &str = "kimi.plugin.json";
pub const KIMI_FOLDER: &str = ".kimi-plugin/plugin.json";
pub const KIMI_CLI: &str = "plugin.json";
pub const CLAUDE: &str = ".claude-plugin/plugin.json";
pub const CLAUDE_HOOKS: &str = "hooks/hooks.json";
pub const CLAUDE_SERVERS: &str = ".mcp.json";
pub const SKILL: &str = "skills/notes/SKILL.md";

#[derive(Default)]
pub struct Package {
    manifest: Option<(&'static str, Value)>,
    files: BTreeMap<&'static str, Vec<u8>>,
}

impl Package {
    /// One whose manifest is at `path`.
    pub fn new(path: &'static str) -> Self {
        let manifest = json!({"name": "sample", "version": "1.0.0"});
        Self { manifest: Some((path, manifest)), ..Self::default() }
    }

    pub fn kimi_hook(command: &str) -> Self {
        Self::new(KIMI).with_hook(command)
    }

    pub fn claude_hook(command: &str) -> Self {
        let hooks = json!({"hooks": claude_hooks(command)});
        Self::new(CLAUDE).with(CLAUDE_HOOKS, format!("{hooks:#}"))
    }

    pub fn kimi_server(server: Value) -> Self {
        Self::new(KIMI).with_key("mcpServers", json!({"notes": server}))
    }

    pub fn claude_server(server: Value) -> Self {
        let servers = json!({"mcpServers": {"notes": server}});
        Self::new(CLAUDE).with(CLAUDE_SERVERS, format!("{servers:#}"))
    }

    pub fn skill(body: &str) -> Self {
        Self::new(KIMI).with_key("skills", json!("./skills/")).with(SKILL, skill_text(body))
    }

    /// A Node entry that declares no permissions.
    pub fn entry(code: &str) -> Self {
        Self::entry_declaring(json!({}), code)
    }

    pub fn entry_declaring(permissions: Value, code: &str) -> Self {
        let kiki = json!({
            "engines": {"kiki": ">=0.4.0"},
            "entry": "./entry.mjs",
            "permissions": permissions,
        });
        Self::new(KIMI).with_key("x-kiki", kiki).with("entry.mjs", code)
    }

    pub fn tool(name: &str, description: &str) -> Self {
        Self::tool_defined(json!({"schemaVersion": 1, "name": name, "description": description}))
    }

    pub fn tool_defined(tool: Value) -> Self {
        let mut package = Self::entry("export function register() {}\n");
        package.manifest()["x-kiki"]["tools"] = json!([tool]);
        package
    }

    pub fn with_hook(self, command: &str) -> Self {
        self.with_key("hooks", json!([{"event": "SessionStart", "command": command}]))
    }

    pub fn with_key(mut self, key: &str, value: Value) -> Self {
        self.manifest()[key] = value;
        self
    }

    pub fn with(mut self, path: &'static str, content: impl Into<Vec<u8>>) -> Self {
        self.files.insert(path, content.into());
        self
    }

    /// A file that starts with `#!` is written as executable.
    pub fn write(&self, scratch: &Scratch, name: &str) -> PathBuf {
        let folder = scratch.root.join("sources").join(name);
        assert!(!folder.exists(), "two cases are named {name}");
        if let Some((path, manifest)) = &self.manifest {
            write(folder.join(path), format!("{manifest:#}"));
        }
        for (path, content) in &self.files {
            let path = write(folder.join(path), content);
            if content.starts_with(b"#!") {
                fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
            }
        }
        folder
    }

    fn manifest(&mut self) -> &mut Value {
        &mut self.manifest.as_mut().unwrap().1
    }
}

pub fn claude_hooks(command: &str) -> Value {
    json!({"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]})
}

pub fn skill_text(body: &str) -> String {
    format!("---\nname: notes\ndescription: Keeps notes.\n---\n{body}\n")
}

/// Bytes that look random, and are the same in every run.
pub fn noise(length: usize) -> Vec<u8> {
    (0..).flat_map(|block| Sha256::digest(format!("{length} {block}"))).take(length).collect()
}

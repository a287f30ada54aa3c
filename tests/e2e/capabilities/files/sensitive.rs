//! Secret files and the files that other programs obey, inside a grant of the whole workspace.

use serde_json::json;

use super::Files;
use crate::capabilities::contents;
use crate::support::{Scratch, guest, write};

const SECRET: [&str; 9] = [
    ".env",
    "app/.ENV",
    ".env.production",
    "tls/site.key",
    "tls/site.PEM",
    "id_ed25519",
    ".ssh/config",
    ".npmrc",
    ".git/config",
];

const PROTECTED: [&str; 15] = [
    ".git/hooks/pre-commit",
    ".git/config",
    ".mcp.json",
    ".claude/settings.json",
    ".vscode/tasks.json",
    ".bashrc",
    ".zshrc",
    ".envrc",
    "AGENTS.md",
    "plugpen.lock",
    ".codex/config.toml",
    ".gemini/settings.json",
    ".kiki/mcp.json",
    ".kimi-code/mcp.json",
    "opencode.json",
];

#[test]
fn secret_files_are_refused_by_name_and_left_out_of_listings() {
    let mut files = Files::writer();
    for path in SECRET {
        files.scratch.write(path, "marker");
        files.is_refused(&["read", path]);
        files.is_refused(&["copy", path, "copy.txt"]);
        files.is_refused(&["write", path, "changed"]);
        files.is_refused(&["remove", path]);
        assert_eq!(files.on_disk(path), "marker");
    }
    files.scratch.write(".env.example", "template");
    files.gives(&["read", ".env.example"], "template");
    files.gives(&["list", "."], ".env.example .git app tls");
    files.gives(&["list", "tls"], "");
    files.is_refused(&["list", ".ssh"]);
}

#[test]
fn no_other_name_reaches_a_secret_file() {
    let mut files = Files::writer();
    files.scratch.write("app/.env", "marker");
    files.scratch.write("app/a.txt", "a");
    files.scratch.write(".ssh/config", "marker");
    files.link("innocent", "app/.env");
    files.link("keys", ".ssh");
    let before = contents(&files.scratch.workspace);
    files.is_refused(&["read", "innocent"]);
    files.is_refused(&["read", "keys/config"]);
    files.is_refused(&["hard-link", "app/.env", "linked"]);
    files.is_refused(&["hard-link", "keys/config", "linked"]);
    files.is_refused(&["rename", "app/.env", "renamed"]);
    files.is_refused(&["rename", ".ssh", "renamed"]);
    files.is_refused(&["rename", "app", "renamed"]);
    files.is_refused(&["raw", "within", "app", "read", ".env"]);
    files.is_refused(&["raw", "within", ".ssh", "read", "config"]);
    files.is_refused(&["raw", "within", "keys", "read", "config"]);
    files.gives(&["raw", "within", "app", "read", "a.txt"], "a");
    assert_eq!(contents(&files.scratch.workspace), before);
}

#[test]
fn the_file_behind_a_sensitive_link_is_as_sensitive() {
    let mut files = Files::writer();
    files.scratch.write("config/local", "marker");
    files.scratch.write("docs/rules.md", "rules");
    files.link(".env", "config/local");
    files.link("AGENTS.md", "docs/rules.md");
    files.is_refused(&["read", "config/local"]);
    files.is_refused(&["rename", "config", "moved"]);
    files.is_refused(&["write", "docs/rules.md", "changed"]);
    files.gives(&["read", "docs/rules.md"], "rules");
}

/// Each protected path at the top and in a subfolder, and in mixed case.
fn protected_paths() -> impl Iterator<Item = String> {
    PROTECTED.into_iter().flat_map(|path| {
        let mixed = path.char_indices().map(|(index, letter)| match index % 2 {
            0 => letter.to_ascii_lowercase(),
            _ => letter.to_ascii_uppercase(),
        });
        [path.into(), format!("nested/{}", String::from_iter(mixed))]
    })
}

#[test]
fn protected_files_cannot_be_created() {
    let mut files = Files::writer();
    files.scratch.write("payload", "payload");
    files.scratch.write("prepared/hooks/pre-commit", "payload");
    files.does(&["make-folders", "nested"]);
    let before = contents(&files.scratch.workspace);
    for path in protected_paths() {
        files.is_refused(&["write", &path, "payload"]);
        files.is_refused(&["make-folders", &path]);
        files.is_refused(&["rename", "payload", &path]);
        files.is_refused(&["hard-link", "payload", &path]);
    }
    for folder in [".git", ".Claude", "nested/.vscode"] {
        files.is_refused(&["rename", "prepared", folder]);
    }
    assert_eq!(contents(&files.scratch.workspace), before);
    files.does(&["rename", "payload", ".gitignore"]);
}

#[test]
fn protected_files_cannot_be_changed_replaced_or_moved_aside() {
    let mut files = Files::writer();
    files.scratch.write("payload", "payload");
    files.scratch.write("prepared/pre-commit", "payload");
    files.link("hooks", ".git/hooks");
    protected_paths().for_each(|path| drop(files.scratch.write(path, "original")));
    let before = contents(&files.scratch.workspace);
    for path in protected_paths().chain(["hooks/pre-commit".into()]) {
        files.is_refused(&["write", &path, "payload"]);
        files.is_refused(&["append", &path, "payload"]);
        files.is_refused(&["remove", &path]);
        files.is_refused(&["rename", "payload", &path]);
        files.is_refused(&["rename", &path, "aside"]);
        files.is_refused(&["hard-link", &path, "alias"]);
    }
    for parent in [".git", ".git/hooks", ".claude", ".vscode", "nested"] {
        files.is_refused(&["rename", parent, "aside"]);
    }
    files.is_refused(&["rename", "prepared", ".git/hooks"]);
    files.is_refused(&["remove-all", ".claude"]);
    assert_eq!(contents(&files.scratch.workspace), before);
    files.gives(&["read", "AGENTS.md"], "original");
    files.does(&["rename", "prepared", "aside"]);
}

#[test]
fn the_script_behind_a_linked_git_hook_is_not_writable() {
    let mut files = Files::writer();
    files.scratch.write("scripts/check", "original");
    files.scratch.write(".git/hooks/README", "");
    files.link(".git/hooks/pre-commit", "../../scripts/check");
    files.is_refused(&["write", "scripts/check", "changed"]);
    files.gives(&["read", "scripts/check"], "original");
    files.does(&["write", "scripts/other", "changed"]);
}

#[test]
fn a_link_on_the_way_to_a_protected_links_target_cannot_be_replaced() {
    let mut files = Files::writer();
    files.scratch.write("documentation/rules.md", "original");
    files.link("spare", "documentation");
    files.does(&["remove", "spare"]);
    files.link("docs", "documentation");
    files.link("AGENTS.md", "docs/rules.md");
    files.link("CLAUDE.md", "docs/missing.md");
    files.is_refused(&["remove", "docs"]);
    files.is_refused(&["write", "documentation/missing.md", "planted"]);
    assert_eq!(files.on_disk("AGENTS.md"), "original");
}

#[test]
fn a_secret_file_in_a_plugins_own_folder_is_not_installed() {
    let scratch = Scratch::new();
    let source = scratch.package(guest("files"), json!({}));
    write(source.join(".env"), "KEY=private");
    write(source.join(".env.example"), "KEY=");
    std::os::unix::fs::symlink(".env", source.join("settings")).unwrap();
    scratch.install_from(&source, &["--enable"]).succeeds().says("holding secrets");
    let mut files = Files { server: scratch.serve(), scratch };
    files.gives(&["list", "/.plugpen/package"], ".env.example kimi.plugin.json plugin.wasm");
}

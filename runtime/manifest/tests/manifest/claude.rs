//! Claude Code's layout, alone and beside a Kimi manifest.

use plugpen_manifest::{AccessLevel, Dialect, Manifest, ManifestFile};

use crate::{keys, listed, package};

const CLAUDE: &str = ".claude-plugin/plugin.json";
const HOOKS: &str = r#"{"description": "Checks.", "hooks": {"Stop": [
    {"matcher": "*", "hooks": [{"type": "command", "command": "sh stop.sh"}]}
]}}"#;

#[test]
fn conventional_places_and_declared_ones_add_up() {
    let root = package(&[
        (
            CLAUDE,
            r#"{"name": "My.Plugin", "commands": ["./extra/ship.md"], "mcpServers": "./more.json",
                "hooks": ["./hooks/hooks.json", {"Setup": [{"hooks": [{"command": "a", "args": ["b"]}]}]}]}"#,
        ),
        ("skills/plan/SKILL.md", ""),
        ("skills/README.md", ""),
        ("commands/review.md", ""),
        ("extra/ship.md", ""),
        ("agents/critic.md", "---\ndescription: Judges.\n---\nJudge."),
        ("hooks/hooks.json", HOOKS),
        (".mcp.json", r#"{"bare": {"type": "http", "url": "https://example.com/${TEAM}"}}"#),
        ("more.json", r#"{"mcpServers": {"wrapped": {"command": "${CLAUDE_PLUGIN_ROOT}/a"}}}"#),
    ]);
    let manifest = Manifest::load(root.path()).unwrap();
    assert_eq!(manifest.metadata.id.as_str(), "my-plugin");
    assert_eq!(manifest.warnings, []);
    assert_eq!(
        listed(&root).join(", "),
        "Skill plan, Command review, Command ship, Agent critic, Hook Stop, Hook Setup, \
         McpServer bare, McpServer wrapped"
    );
    assert_eq!(
        keys(&manifest),
        [
            r#"hook:Stop{"for":"claude"}:sh stop.sh"#,
            r#"hook:Setup{"for":"claude","args":["b"]}:a"#,
            "mcp-origin:https://example.com",
            "mcp-env:https://example.com:TEAM",
            r#"mcp-stdio:{"command":"${CLAUDE_PLUGIN_ROOT}/a"}{"for":"claude"}"#,
        ]
    );
}

#[test]
fn each_part_that_runs_needs_full_access_even_beside_a_harmless_kimi_manifest() {
    for part in [
        ("hooks/hooks.json", HOOKS),
        (".mcp.json", r#"{"a": {"url": "https://example.com", "headersHelper": "sh a.sh"}}"#),
        (".lsp.json", r#"{"go": {"command": "gopls", "extensionToLanguage": {".go": "go"}}}"#),
        ("monitors/monitors.json", r#"[{"name": "log", "command": "tail -f log"}]"#),
        ("bin/git", ""),
    ] {
        let kimi = ("kimi.plugin.json", r#"{"name": "a"}"#);
        let level = |files: &[_]| Manifest::load(package(files).path()).unwrap().access();
        assert_eq!(level(&[kimi, (CLAUDE, kimi.1), part]), AccessLevel::Full, "{part:?}");
        assert_eq!(level(&[kimi, part]), AccessLevel::None, "{part:?}");
    }
}

#[test]
fn what_both_manifests_name_is_listed_once() {
    let root = package(&[
        (
            "kimi.plugin.json",
            r#"{"name": "a", "skills": "./skills", "hooks": [{"event": "Stop", "command": "sh stop.sh"}]}"#,
        ),
        (CLAUDE, r#"{"name": "a"}"#),
        ("skills/plan/SKILL.md", ""),
        ("hooks/hooks.json", HOOKS),
    ]);
    assert_eq!(listed(&root), ["Skill plan", "Hook Stop"]);
    let sets = Manifest::load(root.path()).unwrap().declared;
    assert_eq!(
        Vec::from_iter(sets.iter().map(|set| set.dialect)),
        [Dialect::Kimi, Dialect::ClaudeCode]
    );
}

#[test]
fn what_is_left_out_is_reported_without_showing_the_real_folder() {
    let root = package(&[
        (CLAUDE, r#"{"name": "a", "skills": "./gone", "lspServers": "../a.json"}"#),
        ("hooks/hooks.json", r#"{"hooks": {"Stop": [{"hooks": [{"type": "http"}]}]}}"#),
        (".mcp.json", "{"),
    ]);
    let file = ManifestFile { path: "shown".into(), ..ManifestFile::read(root.path()).unwrap() };
    let manifest = Manifest::new(file, root.path()).unwrap();
    assert_eq!(manifest.access(), AccessLevel::None);
    let causes = ["./gone is not", "hooks/hooks.json: hooks.Stop[0]", "not valid JSON", "outside"];
    assert_eq!(manifest.warnings.len(), causes.len(), "{:?}", manifest.warnings);
    for (warning, cause) in manifest.warnings.iter().zip(causes) {
        assert!(warning.message.contains(cause), "{warning}");
        assert!(!warning.message.contains(root.path().to_str().unwrap()), "{warning}");
    }
}

#[test]
fn a_folder_with_no_manifest_is_not_a_plugin() {
    let root = package(&[("skills/plan/SKILL.md", ""), ("hooks/hooks.json", HOOKS)]);
    assert!(Manifest::load(root.path()).unwrap_err().to_string().contains("is not a plugin"));
}

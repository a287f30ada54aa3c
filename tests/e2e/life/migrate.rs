//! `migrate`, on homes laid out as Kiki, Kimi Code and Claude Code leave them.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use walkdir::WalkDir;

use crate::support::{Run, Scratch, assert_has, guest, write};

const KIKI: &str = ".kiki";
const KIMI: &str = ".kimi-code";
const SECRET: &str = "hush-0123456789";
const SKILL: &str = "---\nname: hello\ndescription: Greets\n---\nHello.\n";

fn package(folder: &Path, manifest: &Value) {
    write(folder.join("kimi.plugin.json"), manifest.to_string());
    write(folder.join("entry.mjs"), "export function register() {}");
}

fn text_plugin(id: &str, version: &str) -> Value {
    json!({"name": id, "version": version, "systemPrompt": "Be brief."})
}

/// A Node plugin with settings.
fn board(version: &str) -> Value {
    let properties = json!({
        "token": {"type": "string", "secret": true},
        "pageSize": {"type": "number"},
        "title": {"type": "string"},
        "loud": {"type": "boolean"},
    });
    json!({"name": "board", "version": version, "x-kiki": {
        "engines": {"kiki": "^0.4.0"},
        "entry": "./entry.mjs",
        "permissions": {"secrets": true},
        "settings": {"schemaVersion": 1, "schema": {"type": "object", "properties": properties}},
    }})
}

/// Installs `manifest` as Kiki or Kimi Code would, with `more` in its record. Returns the copy.
fn give(scratch: &Scratch, home: &str, manifest: &Value, more: Value) -> PathBuf {
    let id = manifest["name"].as_str().unwrap();
    let root = scratch.user_home.join(home).join("plugins/managed").join(id);
    package(&root, manifest);
    let mut record = json!({"id": id, "root": root, "source": "local-path", "enabled": true});
    record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    add_record(scratch, home, record);
    root
}

fn add_record(scratch: &Scratch, home: &str, record: Value) {
    let path = scratch.user_home.join(home).join("plugins/installed.json");
    let empty = json!({"version": 1, "plugins": []});
    let mut list = fs::read(&path).map_or(empty, |bytes| serde_json::from_slice(&bytes).unwrap());
    list["plugins"].as_array_mut().unwrap().push(record);
    write(path, list.to_string());
}

fn put(scratch: &Scratch, path: &str, content: impl ToString) -> PathBuf {
    write(scratch.user_home.join(path), content.to_string())
}

fn files(folder: &Path) -> BTreeMap<PathBuf, Option<String>> {
    let entries = WalkDir::new(folder).into_iter().map(Result::unwrap);
    entries.map(|entry| (entry.path().into(), fs::read_to_string(entry.path()).ok())).collect()
}

/// The files in the plugins' data that hold `text`.
fn holding(scratch: &Scratch, text: &str) -> Vec<PathBuf> {
    let all = files(&scratch.home.join("data")).into_iter();
    all.filter_map(|(path, content)| content?.contains(text).then_some(path)).collect()
}

/// Each row as `agent id result`.
fn results(run: &Run) -> Vec<String> {
    let words =
        |row: &Value| ["agent", "id", "result"].map(|key| row[key].as_str().unwrap().to_owned());
    run.json()["plugins"].as_array().unwrap().iter().map(|row| words(row).join(" ")).collect()
}

fn on_in(scratch: &Scratch, workspace: &Path) -> Vec<String> {
    let list = scratch.run(&["list", "--json", "--workspace", workspace.to_str().unwrap()]).json();
    let on = list.as_array().unwrap().iter().filter(|plugin| plugin["enabled"] == true);
    on.map(|plugin| plugin["id"].as_str().unwrap().to_owned()).collect()
}

fn record(scratch: &Scratch, id: &str) -> Value {
    let list: Value =
        serde_json::from_slice(&fs::read(scratch.home.join("installed.json")).unwrap()).unwrap();
    list["plugins"].as_array().unwrap().iter().find(|it| it["id"] == id).unwrap().clone()
}

fn setting(scratch: &Scratch, id: &str, key: &str) -> Value {
    let all = scratch.run(&["settings", id, "--json"]).succeeds().never_says(SECRET).json();
    all.as_array().unwrap().iter().find(|it| it["key"] == key).unwrap().clone()
}

#[test]
fn each_plugin_gets_the_consent_that_it_needs_and_nothing_of_theirs_changes() {
    let scratch = Scratch::new();
    scratch.run(&["migrate"]).succeeds().says("no plugins to bring over");
    scratch.run(&["migrate", "kiki"]).fails().says("there is no folder");
    scratch.run(&["migrate", "codex"]).exits(2).says("kiki, kimi, claude");
    let copy = give(&scratch, KIKI, &board("1.0.0"), json!({}));
    write(copy.join(".env"), SECRET);
    give(&scratch, KIMI, &text_plugin("notes", "1.0.0"), json!({}));
    let before = files(&scratch.user_home);

    scratch.run(&["migrate", "kiki"]).exits(3).says("Access: FULL").says("add --trust");
    let run = scratch.run(&["migrate", "--allow", "--json"]).exits(3);
    assert_eq!(results(&run), ["kiki board waiting", "kimi notes migrated"]);
    scratch.run(&["remove", "notes", "--yes"]).succeeds();
    let run = scratch.run(&["migrate", "--trust"]).succeeds();
    run.says(".env has a name that marks it as holding secrets").never_says(SECRET);
    assert_eq!(on_in(&scratch, &scratch.workspace), ["board", "notes"]);
    assert_eq!(record(&scratch, "board")["trusted"], true);
    assert_eq!(record(&scratch, "notes")["trusted"], Value::Null);

    let installed = files(&scratch.home);
    let again = scratch.run(&["migrate", "--json"]).succeeds();
    assert_eq!(results(&again), ["kiki board skipped", "kimi notes skipped"]);
    assert_eq!(files(&scratch.home), installed);
    assert_eq!(files(&scratch.user_home), before);
}

#[test]
fn switches_are_kept_and_of_two_copies_the_one_in_use_is_installed() {
    let scratch = Scratch::new();
    give(&scratch, KIKI, &text_plugin("both", "1.0.0"), json!({"enabled": false}));
    give(&scratch, KIKI, &text_plugin("off", "1.0.0"), json!({"enabled": false}));
    give(&scratch, KIKI, &text_plugin("local", "1.0.0"), json!({"defaultEnabled": false}));
    let workspaces = json!({"workspaces": {"wd_a": {"root": scratch.workspace}}});
    put(&scratch, ".kiki/workspaces.json", workspaces);
    put(&scratch, ".kiki/plugin-usage/wd_a", json!({"overrides": {"local": true, "off": true}}));
    put(&scratch, ".kiki/plugin-usage/wd_b", json!({"overrides": {"local": true}}));
    let mut both = text_plugin("both", "2.0.0");
    both["mcpServers"] = json!({"one": {"command": "true"}, "two": {"command": "true"}});
    give(
        &scratch,
        KIMI,
        &both,
        json!({"capabilities": {"mcpServers": {"two": {"enabled": false}}}}),
    );

    let run = scratch.run(&["migrate", "--trust"]).succeeds().says("workspace wd_b was left");
    run.says("Skipped both in Kiki: plugpen already has both");
    assert_eq!(scratch.info("both")["version"], "2.0.0");
    assert_eq!(on_in(&scratch, &scratch.workspace), ["local", "both"]);
    assert_eq!(on_in(&scratch, &scratch.sibling), ["both"]);
    assert_eq!(record(&scratch, "both")["mcpServers"], json!({"two": false}));
}

#[test]
fn kikis_settings_and_data_come_along_and_overwrite_nothing() {
    let scratch = Scratch::new();
    give(&scratch, KIKI, &board("1.0.0"), json!({}));
    give(&scratch, KIKI, &text_plugin("notes", "1.0.0"), json!({}));
    let config = "\u{feff}when = 2026-01-01\r\n[plugin_settings.board]\r\npageSize = 20\r\nloud = 'very'\r\n\
        gone = 1\r\nplugin_token_secret = 'outdated'\r\n";
    put(&scratch, ".kiki/config.toml", config);
    let credentials = format!("[plugin_settings.board]\nplugin_token_secret = '{SECRET}");
    put(&scratch, ".kiki/credentials/credentials.toml", &credentials);
    let cards = put(&scratch, ".kiki/plugins/data/board/a b/cards.json", "my cards");
    symlink(&cards, scratch.user_home.join(".kiki/plugins/data/board/latest")).unwrap();

    let run = scratch.run(&["migrate", "--trust", "--json"]).fails().never_says(SECRET);
    assert_eq!(results(&run), ["kiki board failed", "kiki notes migrated"]);
    run.says("credentials.toml cannot be used: it is not valid TOML at line 2");
    let whole = format!("{credentials}'\nplugin_title_secret = '{SECRET}'");
    put(&scratch, ".kiki/credentials/credentials.toml", whole);
    let run = scratch.run(&["migrate", "--trust"]).succeeds().never_says(SECRET);
    run.says("\"loud\" was not").says("\"gone\" was not").says("\"title\" was not");
    assert_eq!(setting(&scratch, "board", "pageSize")["value"], 20);
    assert_eq!(setting(&scratch, "board", "token")["set"], true);
    let [secrets] = &holding(&scratch, SECRET)[..] else { panic!("not in just one file") };
    assert!(secrets.ends_with("secrets.json"));
    let [copy, link] = &holding(&scratch, "my cards")[..] else { panic!("not a file and a link") };
    assert!(copy.ends_with("kiki/plugins/data/board/a b/cards.json"));
    assert_eq!(fs::read_link(link).unwrap(), *copy);

    scratch.run(&["settings", "board", "set", "pageSize", "5"]).succeeds();
    write(copy, "newer cards");
    scratch.run(&["remove", "board", "--yes"]).succeeds();
    let run = scratch.run(&["migrate", "--trust"]).succeeds();
    run.says("has a value for it already").says("has data for it already");
    assert_eq!(setting(&scratch, "board", "pageSize")["value"], 5);
    assert_eq!(fs::read_to_string(copy).unwrap(), "newer cards");
}

#[test]
fn a_setting_that_names_an_origin_is_left_to_the_user() {
    let scratch = Scratch::new();
    let properties = json!({"baseUrl": {"type": "string"}, "title": {"type": "string"}});
    let patch = json!({
        "name": "net",
        "settings": {"schema": {"type": "object", "properties": properties}},
        "permissions": {"network": [{"setting": "baseUrl"}]},
    });
    let root = scratch.package(guest("basics"), patch);
    add_record(&scratch, KIKI, json!({"id": "net", "root": root, "enabled": true}));
    let config = "[plugin_settings.net]\nbaseUrl = 'https://api.example.com'\ntitle = 'Mine'";
    put(&scratch, ".kiki/config.toml", config);

    scratch.run(&["migrate"]).exits(3).says("add --allow");
    scratch.run(&["migrate", "--allow"]).succeeds().says("only you can name an origin");
    assert_eq!(setting(&scratch, "net", "baseUrl")["set"], false);
    assert_eq!(setting(&scratch, "net", "title")["value"], "Mine");
}

#[test]
fn updates_follow_the_recorded_source_but_nothing_is_inherited_from_it() {
    let scratch = Scratch::new();
    let source = scratch.root.join("sources/board");
    package(&source, &board("2.0.0"));
    scratch.install_from(&source, &["--trust"]).succeeds();
    scratch.run(&["settings", "board", "set", "title", "Mine"]).succeeds();
    give(&scratch, KIKI, &board("1.0.0"), json!({"originalSource": source}));

    scratch.run(&["migrate", "--trust"]).succeeds().says("plugpen already has board");
    assert_eq!(scratch.info("board")["version"], "2.0.0");
    scratch.run(&["remove", "board", "--yes"]).succeeds();
    scratch.run(&["migrate"]).exits(3).says(&format!("would come from {}", source.display()));
    put(&scratch, ".kiki/config.toml", "[plugin_settings.board]\npageSize = 20");
    scratch.run(&["migrate", "--trust"]).succeeds();
    assert_eq!(scratch.info("board")["version"], "1.0.0");
    assert_eq!(setting(&scratch, "board", "title")["set"], false);

    for version in ["2.0.0", "3.0.0"] {
        package(&source, &board(version));
        scratch.run(&["update", "board"]).succeeds().says(&format!("Updated to board {version}"));
    }
    assert_eq!(setting(&scratch, "board", "title")["set"], false);
    assert_eq!(setting(&scratch, "board", "pageSize")["value"], 20);
}

#[test]
fn remote_sources_are_recorded_and_a_lost_one_gives_way_to_their_copy() {
    let scratch = Scratch::new();
    let sources = [
        ("git", "https://github.com/Owner/repo/tree/main"),
        ("official", "https://github.com/X-T-E-R/kiki-plugins/releases/download/1/official-1.zip"),
        ("zip", "https://example.com/zip.zip?key=hush-0123456789"),
        ("lost", "/no/such/folder"),
    ];
    for (id, source) in sources {
        give(&scratch, KIKI, &text_plugin(id, "1.0.0"), json!({"originalSource": source}));
    }
    let run = scratch.run(&["migrate"]).succeeds().never_says(SECRET);
    run.says("its source is gone").says("from official in https://x-t-e-r.github.io/");
    assert_eq!(record(&scratch, "git")["source"], "kiki's copy of github.com/owner/repo");
    assert_eq!(record(&scratch, "git")["from"]["follows"]["source"], sources[0].1);
    package(&scratch.user_home.join(".kiki/plugins/managed/lost"), &text_plugin("lost", "1.1.0"));
    scratch.run(&["update", "lost"]).succeeds().says("Updated to lost 1.1.0");
}

#[test]
fn a_damaged_record_or_list_costs_only_itself() {
    let scratch = Scratch::new();
    let other = give(&scratch, KIKI, &text_plugin("moved", "1.0.0"), json!({"root": "/old/home"}));
    let odd = [
        json!(7),
        json!({"id": "../up", "root": other}),
        json!({"id": "missing", "root": "/no/such/folder"}),
        json!({"id": "home", "root": scratch.user_home}),
        json!({"id": "renamed", "root": other}),
    ];
    odd.into_iter().for_each(|record| add_record(&scratch, KIKI, record));
    give(&scratch, KIKI, &text_plugin("whole", "1.0.0"), json!({}));
    put(&scratch, ".kimi-code/plugins/installed.json", "{\"plugins\": [");
    put(&scratch, ".claude/plugins/installed_plugins.json", json!({"version": 3, "plugins": {}}));

    let run = scratch.run(&["migrate", "--json"]).fails();
    assert_eq!(results(&run).iter().filter(|row| row.ends_with("failed")).count(), 7);
    let run = run.says("is not a plugin name").says("is missing").says("not one plugin's folder");
    run.says("holds a plugin called moved").says("not valid JSON").says("version 1 or 2");
    assert_eq!(on_in(&scratch, &scratch.workspace), ["moved", "whole"]);
    scratch.run(&["doctor"]).succeeds();
}

/// Writes a copy in Claude Code's cache, and returns its record in `scope`.
fn claude_install(scratch: &Scratch, name: &str, scope: &str) -> Value {
    let root = scratch.user_home.join(".claude/plugins/cache/shop").join(name).join("1.0.0");
    write(root.join("skills/hello/SKILL.md"), SKILL);
    json!({"scope": scope, "installPath": root, "projectPath": (scope != "user").then_some(&scratch.workspace)})
}

#[test]
fn claude_codes_scopes_options_and_data_come_along() {
    let scratch = Scratch::new();
    let scopes = [("mine", "user"), ("idle", "user"), ("team", "project"), ("declined", "project")];
    let mut plugins = json!({});
    for (name, scope) in scopes {
        plugins[format!("{name}@shop")] = json!([claude_install(&scratch, name, scope)]);
    }
    let readme = put(&scratch, ".claude/plugins/cache/shop/lsp/1.0.0/README.md", "");
    plugins["lsp@shop"] = json!([{"scope": "user", "installPath": readme.parent()}]);
    let list = json!({"version": 2, "plugins": plugins});
    put(&scratch, ".claude/plugins/installed_plugins.json", list);
    let options = json!({"tags": {"type": "string"}, "key": {"type": "string", "sensitive": true}});
    let manifest = json!({"name": "mine", "userConfig": options});
    put(&scratch, ".claude/plugins/cache/shop/mine/1.0.0/.claude-plugin/plugin.json", manifest);
    let settings = json!({
        "enabledPlugins": {"mine@shop": true, "idle@shop": false},
        "pluginConfigs": {"mine@shop": {"options": {"tags": ["a", "b"]}}},
    });
    put(&scratch, ".claude/settings.json", settings);
    let credentials = json!({"pluginSecrets": {"mine@shop": {"key": SECRET}}});
    put(&scratch, ".claude/.credentials.json", credentials);
    put(&scratch, ".claude/plugins/data/mine-shop/state", "my state");
    let state = json!({"projects": {"/work": {"disabledMcpServers": ["plugin:mine:db"]}}});
    put(&scratch, ".claude.json", state);
    let wanted = json!({"team@shop": true, "declined@shop": true, "idle@shop": true});
    scratch.write(".claude/settings.json", json!({"enabledPlugins": wanted}).to_string());
    scratch.write(".claude/settings.local.json", r#"{"enabledPlugins": {"declined@shop": false}}"#);

    let run = scratch.run(&["migrate", "claude"]).succeeds().never_says(SECRET);
    run.says("Skipped lsp@shop")
        .says("its server db off in /work")
        .says("`claude plugin disable mine@shop --scope user`")
        .says(&format!("disable team@shop --scope local` in {}", scratch.workspace.display()));
    assert_eq!(on_in(&scratch, &scratch.workspace), ["mine", "team"]);
    assert_eq!(on_in(&scratch, &scratch.sibling), ["mine"]);
    assert_eq!(setting(&scratch, "mine", "tags")["value"], "a,b");
    assert_eq!(setting(&scratch, "mine", "key")["set"], true);
    assert!(holding(&scratch, "my state")[0].ends_with("programs/state"));
}

#[test]
fn claude_codes_first_format_is_read_and_its_marketplaces_are_followed() {
    let scratch = Scratch::new();
    let catalogue = |folder: &Path, name: &str, source: &str| {
        let list = json!({"name": "shop", "plugins": [{"name": name, "source": source}]});
        write(folder.join(".claude-plugin/marketplace.json"), list.to_string());
        write(folder.join(source).join("skills/hello/SKILL.md"), SKILL.replace("Hello.", "Hi."));
    };
    let (shop, clone) =
        (scratch.root.join("shop"), scratch.user_home.join(".claude/plugins/marketplaces/hub"));
    catalogue(&shop, "near", "./near");
    catalogue(&clone, "far", "./plugins/far");
    let marketplaces = json!({
        "shop": {"source": {"source": "directory", "path": shop}, "installLocation": shop},
        "hub": {"source": {"source": "github", "repo": "Owner/hub"}, "installLocation": clone},
    });
    put(&scratch, ".claude/plugins/known_marketplaces.json", marketplaces);
    let install =
        |name| json!({"installPath": claude_install(&scratch, name, "user")["installPath"]});
    let plugins = json!({"near@shop": install("near"), "far@hub": install("far")});
    put(
        &scratch,
        ".claude/plugins/installed_plugins.json",
        json!({"version": 1, "plugins": plugins}),
    );
    put(&scratch, ".claude/settings.json", json!({"enabledPlugins": {"near@shop": true}}));

    scratch.run(&["migrate"]).succeeds().says("from far in https://github.com/Owner/hub.");
    assert_eq!(
        record(&scratch, "far")["source"],
        "claude's copy of github.com/owner/hub/plugins/far"
    );
    scratch.run(&["update", "near"]).succeeds().says("Updated to near");
    scratch.run(&["skill", "show", "hello"]).succeeds().says("Hi.");
    catalogue(&shop, "near", "./other/near");
    scratch.run(&["update", "near"]).fails().says("would inherit nothing");
}

#[test]
fn a_plugin_is_named_as_active_twice_until_one_side_is_off() {
    let scratch = Scratch::new();
    give(&scratch, KIKI, &text_plugin("notes", "1.0.0"), json!({}));
    scratch.run(&["doctor"]).succeeds().never_says("twice");
    let twice = scratch.run(&["migrate", "--json"]).succeeds().json()["activeTwice"].clone();
    assert_eq!(twice[0]["subject"], "notes");
    assert_has(twice[0]["fix"].as_str().unwrap(), "`plugpen connect kiki`, then type");

    scratch.run(&["connect", "kiki"]).succeeds();
    let run = scratch.run(&["doctor"]).succeeds().says("warning: notes: it is active twice");
    run.says("to fix it: type `/plugins disable notes` in Kiki");
    scratch.run(&["disable", "notes"]).succeeds();
    scratch.run(&["doctor"]).succeeds().never_says("twice");
    scratch.run(&["enable", "notes"]).succeeds();
    fs::remove_file(scratch.user_home.join(".kiki/plugins/installed.json")).unwrap();
    give(&scratch, KIKI, &text_plugin("notes", "1.0.0"), json!({"enabled": false}));
    scratch.run(&["doctor"]).succeeds().never_says("twice");
}

#[test]
fn nothing_leads_back_into_a_linked_home_and_no_credential_is_shown() {
    let scratch = Scratch::new();
    symlink(&scratch.sibling, scratch.user_home.join(".kiki")).unwrap();
    let source = "https://plugins.example/board.zip?token=HUSH";
    give(&scratch, KIKI, &board("1.0.0"), json!({"originalSource": source}));
    let mut other = board("1.0.0");
    other["name"] = "other".into();
    give(&scratch, KIKI, &other, json!({}));
    let cards = write(scratch.sibling.join("plugins/data/board/cards"), "my cards");
    symlink(&cards, cards.with_file_name("latest")).unwrap();
    symlink("../../installed.json", cards.with_file_name("outside")).unwrap();
    put(&scratch, ".kiki/config.toml", format!("[plugin_settings.board]\ntitle = {cards:?}"));
    put(&scratch, ".kiki/credentials.toml", "[plugin_settings.other]\ntitle = 'HUSH'");

    scratch
        .run(&["migrate", "--trust"])
        .succeeds()
        .says("outside still leads to")
        .never_says("HUSH");
    let [copy, link] = &holding(&scratch, "my cards")[..] else { panic!("not a file and a link") };
    assert_eq!(fs::read_link(link).unwrap(), *copy);
    assert_eq!(setting(&scratch, "board", "title")["value"], json!(copy));
    assert_eq!(setting(&scratch, "other", "title")["set"], false);
    scratch.run(&["info", "board", "--json"]).succeeds().never_says("HUSH");
}

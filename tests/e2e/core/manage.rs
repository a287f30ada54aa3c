//! `list`, `info`, `enable`, `disable` and `remove`, and the files that they rely on.

use std::fs;

use serde_json::json;

use super::each;
use crate::support::{Scratch, assert_has, guest, run, write};

#[test]
fn list_and_info_have_the_promised_shapes() {
    let scratch = Scratch::new();
    scratch.install(guest("basics"), json!({"component": "misplaced"}));
    let summary = json!({
        "id": "basics", "version": "1.0.0", "enabled": true, "state": "ok", "access": "sandboxed",
    });
    let (list, info) = (scratch.list(), scratch.info("basics"));
    assert_eq!(each(&list, "id"), ["basics"]);
    for (key, value) in summary.as_object().unwrap() {
        assert_eq!((&list[0][key], &info[key]), (value, value), "{key}");
    }
    for key in ["skills", "commands", "agents", "hooks", "mcpServers"] {
        assert_eq!(info[key], json!([]), "{key}");
    }
    let declared = &guest("basics").manifest["x-plugpen"]["tools"];
    assert_eq!(each(&info["tools"], "name"), each(declared, "name"));
    assert_eq!(each(&info["diagnostics"], "severity"), ["warn"]);
    assert_has(each(&info["diagnostics"], "message")[0], "component");
}

#[test]
fn a_plugin_is_off_until_it_is_enabled() {
    let scratch = Scratch::new();
    let source = scratch.package(guest("basics"), json!({}));
    scratch.install_from(&source, &["--allow"]).succeeds().says("plugpen enable basics");
    let assert_is_off = || {
        assert_eq!(scratch.list()[0]["enabled"], false);
        scratch.call("basics", "count_calls", json!({})).fails().says("plugpen enable basics");
    };
    assert_is_off();
    scratch.run(&["enable", "basics"]).succeeds();
    scratch.assert_echoes("basics");
    scratch.run(&["disable", "basics"]).succeeds();
    assert_is_off();
}

#[test]
fn remove_needs_a_yes_and_takes_only_that_plugin() {
    let scratch = Scratch::with("basics");
    scratch.install(guest("basics"), json!({"name": "twin"}));
    scratch.run(&["remove", "basics"]).exits(3).says("--yes");
    scratch.assert_echoes("basics");
    scratch.run(&["remove", "basics", "--yes"]).succeeds();
    assert_eq!(each(&scratch.list(), "id"), ["twin"]);
    scratch.assert_echoes("twin");
    scratch.run(&["remove", "twin", "--yes"]).succeeds();
    scratch.assert_nothing_is_installed();
}

#[test]
fn an_unknown_name_is_a_failure_and_wrong_usage_is_not() {
    let scratch = Scratch::with("basics");
    for verb in ["info", "enable", "disable", "remove"] {
        scratch.run(&[verb, "missing"]).fails().says("missing");
        scratch.run(&[verb]).exits(2);
    }
    scratch.run(&["call", "missing", "echo"]).fails().says("missing");
    scratch.run(&["call", "basics", "missing"]).fails().says("missing").says("echo");
    scratch.run(&["call", "basics", "echo", "{text: 1}"]).exits(2).says("not JSON");
    scratch.run(&["list", "--workspace", "missing"]).fails().says("missing");
    scratch.run(&["frobnicate"]).exits(2);
    scratch.run(&["--help"]).succeeds().says("install");
}

#[test]
fn a_damaged_list_is_reported_and_left_alone() {
    let scratch = Scratch::new();
    let source = scratch.install(guest("basics"), json!({}));
    let path = scratch.home.join("installed.json");
    let whole = fs::read_to_string(&path).unwrap();
    for damaged in [&whole[..whole.len() / 2], "", r#"{"version": 99, "plugins": []}"#] {
        write(&path, damaged);
        for arguments in [
            &["list"][..],
            &["disable", "basics"],
            &["remove", "basics", "--yes"],
            &["install", source.to_str().unwrap(), "--allow"],
        ] {
            scratch.run(arguments).fails().says("installed.json");
            assert_eq!(fs::read_to_string(&path).unwrap(), damaged);
        }
    }
    write(&path, format!("\u{FEFF}{}", whole.replace('\n', "\r\n")));
    scratch.assert_echoes("basics");
}

#[test]
fn a_lost_copy_affects_only_its_plugin_and_installing_mends_it() {
    let scratch = Scratch::with("basics");
    let lost = scratch.files_in("packages").pop_first().unwrap();
    scratch.install(guest("greedy"), json!({}));
    fs::remove_dir_all(lost).unwrap();

    assert_eq!(each(&scratch.list(), "state"), ["error", "ok"]);
    assert_eq!(each(&scratch.info("basics")["diagnostics"], "severity"), ["error"]);
    scratch.call("basics", "count_calls", json!({})).fails();
    let mut server = scratch.serve();
    assert!(!server.tool_names().contains(&"basics_echo".into()));
    server.assert_pongs();

    scratch.install(guest("basics"), json!({}));
    server.assert_echoes();
}

#[test]
fn a_mistake_in_the_configuration_names_its_line() {
    let scratch = Scratch::new();
    write(scratch.home.join("config.toml"), "compile_seconds = 5\ncompile_secs = 5\n");
    scratch.run(&["list"]).fails().says("config.toml").says("line 2").says("compile_seconds");
}

#[test]
fn the_home_is_under_the_users_own_by_default() {
    let scratch = Scratch::new();
    scratch.write("kimi.plugin.json", r#"{"name": "notes"}"#);
    run(scratch.command(&["install", "."]).env_remove("PLUGPEN_HOME"), "").succeeds();
    assert!(scratch.user_home.join(".plugpen/installed.json").is_file());
    scratch.assert_nothing_is_installed();
}

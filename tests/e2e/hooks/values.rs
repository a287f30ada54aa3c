//! Paths and settings in a hook's command, and in what it prints.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::{Scratch, run, write};

/// With `hooks` on each prompt, and a plain setting and a sensitive one.
fn configured(hooks: Value) -> Scratch {
    let mut scratch = Scratch::new();
    scratch.workspace =
        write(scratch.root.join("my $(echo ran) app/word"), "ok").with_file_name("");
    let manifest = json!({"name": "only", "hooks": {"UserPromptSubmit": [{"hooks": hooks}]},
        "userConfig": {
            "plain": {"type": "string", "default": "a; echo ran"},
            "token": {"type": "string", "sensitive": true}}});
    let folder = scratch.files("only", &[(".claude-plugin/plugin.json", &manifest.to_string())]);
    scratch.install_from(&folder, &["--trust", "--enable"]).succeeds();
    scratch
}

#[test]
fn an_inner_shell_reads_no_value_as_code() {
    let scratch = configured(json!([
        {"command": r#"sh -c 'cd "${CLAUDE_PROJECT_DIR}" && cat word'"#},
        {"command": r#"sh -c "cat $CLAUDE_PROJECT_DIR/word""#},
        {"command": "sh -c 'echo ${user_config.plain}'"},
        {"command": "sh", "args": ["-c", "echo ${user_config.plain} $0", "${user_config.plain}"]},
    ]));
    assert_eq!(scratch.prompted("claude"), "ok\n\nok\n\na; echo ran\n\na; echo ran a; echo ran");
}

#[test]
fn powershell_is_given_references_to_its_environment() {
    let scratch =
        configured(json!([{"shell": "powershell", "command": "& ${CLAUDE_PLUGIN_ROOT}/a ${own}"}]));
    let program = write(scratch.root.join("bin/pwsh"), "#!/bin/sh\necho \"$2\"");
    fs::set_permissions(&program, Permissions::from_mode(0o755)).unwrap();
    let mut command = scratch.command(&["hook", "UserPromptSubmit", "--agent", "claude"]);
    let answer = run(command.env("PATH", scratch.root.join("bin")), "{}");
    assert_eq!(answer.context(), "& ${env:CLAUDE_PLUGIN_ROOT}/a ${own}");
}

#[test]
fn only_sensitive_settings_are_masked() {
    let command = "echo ${user_config.token} ${user_config.plain} >&2; exit 1";
    let scratch = configured(json!([{"command": command}]));
    scratch.run(&["settings", "only", "set", "token", "hunter2"]).succeeds();
    scratch.prompted("claude");
    for verb in ["audit", "logs"] {
        scratch.run(&[verb, "only"]).says("******* a; echo ran").never_says("hunter2");
    }
}

//! Kimi CLI's command tools.

use serde_json::json;

use crate::support::Scratch;

#[test]
fn a_command_tool_gets_its_arguments_on_standard_input_once_trusted() {
    let scratch = Scratch::new();
    let parameters = json!({"type": "object", "properties": {"name": {"type": "string"}}});
    let manifest = json!({"name": "greeter", "version": "1.0.0", "tools": [
        {"name": "repeat", "description": "Repeats.", "command": ["sh", "my scripts/repeat.sh"], "parameters": parameters},
        {"name": "fail", "description": "Fails.", "command": ["sh", "-c", "echo no disk >&2; exit 4", ""]},
        {"name": "kill", "description": "Kills its host.", "command": ["sh", "-c", "echo $$ >\"$HOME/pid\"; kill -9 $PPID; exec /bin/sleep 600"]},
    ]});
    let files = [("plugin.json", &*manifest.to_string()), ("my scripts/repeat.sh", "/bin/cat")];
    let folder = scratch.files("greeter", &files);
    scratch.install_from(&folder, &["--allow", "--enable"]).exits(3).says("Access: FULL");
    scratch.install_from(&folder, &["--trust", "--enable"]).succeeds();

    let arguments = json!({"name": "$(touch x); 語"});
    assert_eq!(
        scratch.serve().call("greeter_repeat", arguments.clone()).text(),
        arguments.to_string()
    );
    scratch.call("greeter", "repeat", json!({"name": 1})).fails().says("string");
    scratch.call("greeter", "fail", json!({})).fails().says("no disk");
    scratch.call("greeter", "kill", json!({}));
    super::wait_for_end(std::fs::read_to_string(scratch.user_home.join("pid")).unwrap().trim());
}

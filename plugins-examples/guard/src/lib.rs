//! Blocks destructive shell commands. It only reads a command's text, and runs none of it.

mod arguments;
mod lists;
mod places;
mod rules;
mod shell;
#[cfg(test)]
mod tests;
mod walk;
mod wrappers;

use plugpen_sdk::hooks::{PreToolUse, Verdict};
use plugpen_sdk::{export, hook};

use crate::walk::Walk;

/// An error is why the command is blocked.
type Checked<T = ()> = Result<T, String>;

/// Stands, within a text, for a part that is known only once the command runs.
const UNKNOWN: char = '\0';
/// Stands for a part that comes from the network.
const DOWNLOADED: char = '\u{1}';

/// What agents call the folder that one command starts in.
const FOLDER_KEYS: [&str; 3] = ["workdir", "cwd", "dir_path"];

#[hook(PreToolUse, matcher = "Bash", fail_closed)]
fn shell_command(call: PreToolUse) -> Verdict {
    match check(&call) {
        Ok(()) => Verdict::Proceed,
        Err(reason) => Verdict::block(format_args!(
            "guard blocked this command: {}. If it is really needed, ask the user to run it.",
            reason.replace([UNKNOWN, DOWNLOADED], "…")
        )),
    }
}

fn check(PreToolUse { cwd, workspace, tool_name, tool_input, .. }: &PreToolUse) -> Checked {
    // Such as `BashOutput`, which the matcher also fits.
    if tool_name != "Bash" && tool_input["command"].is_null() {
        return Ok(());
    }
    let command = tool_input["command"].as_str().ok_or("it has no text to read")?;
    let mut walk = Walk::new(&workspace.to_string_lossy());
    walk.places.enter(&cwd.to_string_lossy());
    if let Some(folder) = FOLDER_KEYS.iter().find_map(|key| tool_input[key].as_str()) {
        walk.places.enter(folder);
    }
    walk.text(command, "").map(drop)
}

export!(hooks = shell_command);

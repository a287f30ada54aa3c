use plugpen_sdk::hooks::{PreToolUse, Verdict};
use plugpen_sdk::{export, hook};

#[hook(PreToolUse, matcher = "Edit|Write")]
fn keep_lock_files(call: PreToolUse) -> Verdict {
    match call.tool_input["file_path"].as_str() {
        Some(path) if path.ends_with(".lock") => {
            Verdict::block("Let the package manager write lock files.")
        }
        _ => Verdict::Proceed,
    }
}

export!(hooks = keep_lock_files);

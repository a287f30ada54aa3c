from plugpen_sdk import hook
from plugpen_sdk.events import PreToolUse
from plugpen_sdk.hooks import Block, Verdict


@hook(matcher="Edit|Write")
def keep_lock_files(call: PreToolUse) -> Verdict:
    path = call.tool_input.get("file_path", "")
    if path.endswith(".lock"):
        return Block(f"{path} is a lock file. Let the package manager write it.")
    return None

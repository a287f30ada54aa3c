"""Hooks with each verdict, two of which share an event."""

from plugpen_sdk import hook
from plugpen_sdk.events import PreToolUse, UserPromptSubmit
from plugpen_sdk.hooks import AddContext, Block, Verdict

from .values import Account


@hook(matcher="Bash", fail_closed=True)
def check_command(call: PreToolUse) -> Verdict:
    return Block("no sudo") if "sudo" in call.tool_input["command"] else None


@hook(matcher="Write")
def check_write(call: PreToolUse) -> Verdict:
    return Block(f"{call.tool_name} is off")


@hook
def greet(event: UserPromptSubmit) -> Verdict:
    return AddContext(f"{Account.load().greeting}, {event.prompt}, {event.cwd.is_absolute()}")

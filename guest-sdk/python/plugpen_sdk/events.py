"""What each event tells a hook. The names and shapes are Claude Code's, whatever the agent.

A field that the agent does not send has its default.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(kw_only=True)
class Event:
    """What all events have. Seeing a folder's name gives no access to it."""

    agent: str = ""
    session_id: str = ""
    cwd: Path = field(default_factory=Path)
    workspace: Path = field(default_factory=Path)
    payload: dict[str, Any] = field(default_factory=dict)
    """Every field that was sent."""


@dataclass(kw_only=True)
class _ToolEvent(Event):
    tool_name: str = ""
    tool_input: dict[str, Any] = field(default_factory=dict)


class PreToolUse(_ToolEvent):
    """A tool is about to be called. A block stops the call."""


class PermissionRequest(_ToolEvent):
    """A tool call needs the user's approval. A block refuses it."""


@dataclass(kw_only=True)
class PostToolUse(_ToolEvent):
    """A tool call has succeeded."""

    tool_response: Any = None


@dataclass(kw_only=True)
class PostToolUseFailure(_ToolEvent):
    """A tool call has failed."""

    error: Any = None


@dataclass(kw_only=True)
class UserPromptSubmit(Event):
    """The user has written a prompt. A block keeps it from the model."""

    prompt: str = ""


@dataclass(kw_only=True)
class Stop(Event):
    """The agent is about to end its turn. A block makes it go on, with the reason as its task."""

    stop_hook_active: bool = False
    last_assistant_message: str | None = None


@dataclass(kw_only=True)
class SubagentStart(Event):
    """A subagent is starting."""

    agent_type: str | None = None


@dataclass(kw_only=True)
class SubagentStop(Event):
    """A subagent is about to end."""

    agent_type: str | None = None
    last_assistant_message: str | None = None


@dataclass(kw_only=True)
class SessionStart(Event):
    """A conversation is starting, or starting again."""

    source: str | None = None


@dataclass(kw_only=True)
class SessionEnd(Event):
    """A conversation is ending. Some agents wait only a second for this."""

    reason: str | None = None


@dataclass(kw_only=True)
class PreCompact(Event):
    """The conversation is about to be compacted."""

    trigger: str | None = None


@dataclass(kw_only=True)
class PostCompact(Event):
    """The conversation has been compacted."""

    trigger: str | None = None


@dataclass(kw_only=True)
class Notification(Event):
    """The agent is notifying the user."""

    notification_type: str | None = None
    message: str | None = None

"""Functions that are shown one of the agent's `events`.

A hook returns `None`, `Block` or `AddContext`. It has no way to approve a call or change one.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, overload

from . import events
from ._errors import DefinitionError, within
from ._functions import Function, parameters_of, place_of
from ._shapes import Json

__all__ = ["AddContext", "Block", "Verdict", "hook"]


@dataclass(frozen=True)
class Block:
    """Stops what is about to happen, with a reason for the model."""

    reason: str


@dataclass(frozen=True)
class AddContext:
    """No objection, and text for the model."""

    text: str


Verdict: TypeAlias = Block | AddContext | None

_Decorated = TypeVar("_Decorated", bound=Callable[[Any], Verdict])


@dataclass(frozen=True)
class Registration:
    function: Function
    matcher: str | None
    fail_closed: bool


registered: list[Registration] = []


@overload
def hook(function: _Decorated, /) -> _Decorated: ...
@overload
def hook(
    *, matcher: str | None = None, fail_closed: bool = False
) -> Callable[[_Decorated], _Decorated]: ...
def hook(
    function: Function | None = None, /, *, matcher: str | None = None, fail_closed: bool = False
) -> object:
    """Run a function on the event that its one parameter's type hint names.

    Args:
        matcher: Only what matches, such as the tools `Edit|Write`.
        fail_closed: An exception or a limit blocks the event.
    """

    def register(function: Function) -> Function:
        if isinstance(function, type) or not callable(function):
            raise TypeError(
                "the event is the parameter's hint, as in `def check(call: PreToolUse)`"
            )
        registered.append(Registration(function, matcher, fail_closed))
        return function

    return register if function is None else register(function)


class Hook:
    def __init__(self, registration: Registration) -> None:
        self.function = registration.function
        self._registration = registration
        with within(self.subject()):
            hints = [parameter.hint for parameter in parameters_of(self.function)]
            known = [it for name, it in vars(events).items() if _is_event(name, it)]
            if len(hints) != 1 or hints[0] not in known:
                names = ", ".join(event.__name__ for event in known)
                raise DefinitionError(f"it must take one of `plugpen_sdk.events`: {names}")
        self.event: type[events.Event] = known[known.index(hints[0])]
        self._fields = [field.name for field in fields(self.event)]

    def subject(self) -> str:
        return f"{place_of(self.function)}: hook `{self.function.__name__}`"

    def definition(self, name: str) -> Json:
        definition = {
            "event": self.event.__name__,
            "name": None if name == self.event.__name__ else name,
            "matcher": self._registration.matcher,
            "failClosed": self._registration.fail_closed,
        }
        return {key: value for key, value in definition.items() if value}

    def run(self, payload: str) -> Verdict:
        sent = json.loads(payload)
        values = {name: sent[name] for name in self._fields if sent.get(name) is not None}
        values.update({it: Path(sent.get(it) or "") for it in ("cwd", "workspace")}, payload=sent)
        verdict = self.function(self.event(**values))
        if verdict is None or isinstance(verdict, (Block, AddContext)):
            return verdict
        raise TypeError(f"a hook returns None, Block(reason) or AddContext(text), not {verdict!r}")


def _is_event(name: str, value: object) -> bool:
    is_public = not name.startswith("_") and value is not events.Event
    return is_public and isinstance(value, type) and issubclass(value, events.Event)


def by_name(registrations: list[Registration]) -> dict[str, Hook]:
    """A hook goes by its event, unless it shares that with another."""
    hooks = [Hook(registration) for registration in registrations]
    named = {}
    for each in hooks:
        is_alone = sum(other.event is each.event for other in hooks) == 1
        name = (each.event if is_alone else each.function).__name__
        if name in named:
            raise DefinitionError(f"{each.subject()}: another hook has that name. Rename one")
        named[name] = each
    return named

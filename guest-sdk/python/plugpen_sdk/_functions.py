"""What tools and hooks read from the function that they decorate."""

import inspect
import re
import typing
from collections.abc import Callable
from textwrap import dedent

from ._errors import DefinitionError
from ._shapes import Member

Function = Callable[..., object]

_ARGUMENTS_SECTION = re.compile(r"^(?:Args|Arguments):\n((?:[ \t]+.*\n?|\n)+)", re.MULTILINE)
_ARGUMENT = re.compile(r"^(\w+)(?: *\(.*?\))?:(.*(?:\n+[ \t]+.*)*)", re.MULTILINE)


def place_of(function: Function) -> str:
    code = inspect.unwrap(function).__code__
    return f'File "{code.co_filename}", line {code.co_firstlineno}'


def description_of(function: Function) -> str:
    """The docstring, less the section that describes the parameters."""
    return _ARGUMENTS_SECTION.sub("", inspect.getdoc(function) or "").strip()


def parameters_of(function: Function) -> list[Member]:
    if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
        raise DefinitionError("it cannot be `async`, as a call has no event loop. Use plain `def`")
    if inspect.isgeneratorfunction(function):
        raise DefinitionError("it cannot `yield`. Return the result, and report with `progress`")
    hints = typing.get_type_hints(function, include_extras=True)
    descriptions = _argument_descriptions(inspect.getdoc(function) or "")
    members = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise DefinitionError(f"`{name}` must be one named parameter, without `*` or `/`")
        if name not in hints:
            raise DefinitionError(f"`{name}` needs a type hint, as in `{name}: str`")
        description = descriptions.pop(name, None)
        members.append(Member(name, hints[name], parameter.default, description=description))
    if descriptions:
        stray = next(iter(descriptions))
        raise DefinitionError(f"the docstring describes `{stray}`, which is not a parameter")
    return members


def _argument_descriptions(docstring: str) -> dict[str, str]:
    section = _ARGUMENTS_SECTION.search(docstring)
    entries = _ARGUMENT.findall(dedent(section[1])) if section else []
    return {name: " ".join(text.split()) for name, text in entries}

"""Functions that an agent can call."""

import json
import re
from typing import TypeVar

from ._errors import DefinitionError, within
from ._functions import Function, description_of, parameters_of, place_of
from ._output import Image, content_of
from ._shapes import Json, Record

_Decorated = TypeVar("_Decorated", bound=Function)

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,63}")
_NAME_RULE = "up to 64 ASCII letters, digits and `_`, starting with a letter"

registered: list[Function] = []


def tool(function: _Decorated) -> _Decorated:
    """Offer a function to the agent. Its type hints and docstring are its definition."""
    registered.append(function)
    return function


class Tool:
    def __init__(self, function: Function) -> None:
        self._function = function
        self._parameters = Record(parameters_of(function))
        if not _NAME.fullmatch(function.__name__):
            raise DefinitionError(f"its name must be {_NAME_RULE}")
        if not description_of(function):
            raise DefinitionError("it needs a docstring, which tells the model what it is for")
        for name, shape in self._parameters.shapes.items():
            if shape.secret:
                raise DefinitionError(f"`{name}` must be a setting, as the model writes arguments")
            if shape.access and not _NAME.fullmatch(name):
                raise DefinitionError(
                    f"the name of the file argument `{name}` must be {_NAME_RULE}"
                )

    def definition(self) -> Json:
        definition = {
            "name": self._function.__name__,
            "description": description_of(self._function),
            "parameters": self._parameters.schema(),
        }
        shapes = self._parameters.shapes.items()
        accesses = [shape.access.definition(name) for name, shape in shapes if shape.access]
        return {**definition, "accesses": accesses} if accesses else definition

    def run(self, arguments: str) -> list[str | Image]:
        return content_of(self._function(**self._parameters.decode(json.loads(arguments))))


def by_name(functions: list[Function]) -> dict[str, Tool]:
    tools = {}
    for function in functions:
        with within(f"{place_of(function)}: tool `{function.__name__}`"):
            if function.__name__ in tools:
                raise DefinitionError("another tool has that name. Rename one of them")
            tools[function.__name__] = Tool(function)
    return tools

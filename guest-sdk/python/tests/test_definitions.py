import json
import unittest
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import Annotated, Any, Literal, NotRequired, TypedDict
from unittest.mock import patch

from plugpen_sdk import (
    ReadFile,
    RevealedSecret,
    Schema,
    Secret,
    Settings,
    WriteFolder,
    _host,
    _settings,
    _tools,
    hooks,
)
from plugpen_sdk._errors import DefinitionError
from plugpen_sdk.events import PreToolUse, Stop

STRING, INTEGER = {"type": "string"}, {"type": "integer"}


class Order(Enum):
    UP = "up"
    DOWN = "down"


@dataclass
class Point:
    x: int
    tags: list[str] = field(default_factory=list)


class Label(TypedDict):
    text: str
    at: "NotRequired[Point]"


@dataclass
class Tree:
    children: list["Tree"]


def taking(hint, *default):
    def sample(value):
        """Show the value."""
        return repr(value)

    sample.__annotations__ = {"value": hint}
    sample.__defaults__ = default
    return _tools.Tool(sample)


def closed(properties, *required):
    schema = {"type": "object", "additionalProperties": False, "properties": properties}
    return {**schema, "required": list(required)} if required else schema


class Tools(unittest.TestCase):
    def test_a_hint_gives_a_schema_and_a_value_of_its_type(self):
        point = closed({"x": INTEGER, "tags": {"type": "array", "items": STRING}}, "x")
        nullable = {"anyOf": [INTEGER, {"type": "null"}]}
        for hint, schema, sent, received in [
            (int, INTEGER, 2.0, 2),
            (float, {"type": "number"}, 2, 2.0),
            (Any, {}, [None], [None]),
            (Order, {**STRING, "enum": ["up", "down"]}, "up", Order.UP),
            (Literal[1, 2], {**INTEGER, "enum": [1, 2]}, 2, 2),
            (tuple[str, ...], {"type": "array", "items": STRING}, ["a"], ("a",)),
            (list[int | None], {"type": "array", "items": nullable}, [1, None], [1, None]),
            (
                dict[str, int],
                {"type": "object", "additionalProperties": INTEGER},
                {"a": 1},
                {"a": 1},
            ),
            (str | Point, {"anyOf": [STRING, point]}, {"x": 1}, Point(1)),
            (Label, closed({"text": STRING, "at": point}, "text"), {"text": ""}, {"text": ""}),
            (
                Annotated[int, "How many.", Schema(minimum=1)],
                {**INTEGER, "description": "How many.", "minimum": 1},
                1,
                1,
            ),
            (ReadFile, STRING, "/a", Path("/a")),
        ]:
            with self.subTest(hint):
                tool = taking(hint)
                assert tool.definition()["parameters"] == closed({"value": schema}, "value")
                assert tool.run(json.dumps({"value": sent})) == [repr(received)]

    def test_an_optional_argument_is_left_out_and_is_never_null(self):
        assert taking(int | None).definition()["parameters"] == closed({"value": INTEGER})
        assert taking(int | None).run("{}") == ["None"]
        schema = taking(Order, Order.DOWN).definition()["parameters"]
        assert schema == closed({"value": {**STRING, "enum": ["up", "down"], "default": "down"}})

    def test_the_docstring_and_file_types_fill_the_definition(self):
        def pack(source: ReadFile, target: WriteFolder | None = None):
            """Pack a file.

            Args:
                source (path): What to
                    pack: all of it.
                target: Where to.

            It is quick.
            """

        definition = _tools.Tool(pack).definition()
        assert definition["description"] == "Pack a file.\n\nIt is quick."
        properties = definition["parameters"]["properties"].values()
        assert [it["description"] for it in properties] == ["What to pack: all of it.", "Where to."]
        assert definition["accesses"] == [
            {"kind": "file", "operation": "read", "path": "$.source"},
            {"kind": "file", "operation": "write", "path": "$.target", "recursive": True},
        ]

    def test_a_hint_that_the_manifest_cannot_express_is_refused(self):
        for arguments, message in [
            ([bytes], "`value`: `bytes` has no JSON Schema"),
            ([dict[int, str]], "has no JSON Schema"),
            ([Path], "Use `ReadFile`"),
            ([list[ReadFile]], "inside another type"),
            ([ReadFile | int], "inside another type"),
            ([ReadFile, Path("a")], "no default but `None`"),
            ([Secret], "must be a setting"),
            ([Tree], "holds itself"),
            ([Point | Label], "cannot be told apart"),
            ([Literal["a", 1]], "all strings"),
            ([float, float("inf")], "default is not usable"),
        ]:
            with self.subTest(arguments), self.assertRaisesRegex(DefinitionError, message):
                taking(*arguments)

    def test_a_function_that_cannot_be_a_tool_is_refused_with_its_place(self):
        def mute(): ...

        def bare(value): ...

        def many(*values: int): ...

        async def waiting(): ...

        def unresolved(value: "Absent"): ...  # noqa: F821

        def renamed():
            """Do it.

            Args:
                old: Gone.
            """

        def twin():
            """Do it."""

        for functions, message in [
            ([mute], "needs a docstring"),
            ([bare], "needs a type hint"),
            ([many], "one named parameter"),
            ([waiting], "cannot be `async`"),
            ([unresolved], "'Absent' is not defined"),
            ([renamed], "`old`, which is not a parameter"),
            ([twin, twin], "another tool has that name"),
        ]:
            placed = rf'test_definitions.py", line \d+: tool `{functions[0].__name__}`.*{message}'
            with self.subTest(message), self.assertRaisesRegex(DefinitionError, placed):
                _tools.by_name(functions)


class Hooks(unittest.TestCase):
    def test_only_hooks_that_share_an_event_are_named(self):
        def first(call: PreToolUse): ...

        def second(call: PreToolUse): ...

        def last(event: Stop): ...

        options = [(first, "Bash", True), (second, None, False), (last, None, False)]
        named = hooks.by_name([hooks.Registration(*each) for each in options])
        assert [hook.definition(name) for name, hook in named.items()] == [
            {"event": "PreToolUse", "name": "first", "matcher": "Bash", "failClosed": True},
            {"event": "PreToolUse", "name": "second"},
            {"event": "Stop"},
        ]

    def test_a_hook_takes_an_event_and_returns_a_verdict(self):
        def untyped(event: dict): ...

        def vague(event: Stop):
            return False

        with self.assertRaisesRegex(DefinitionError, "PreToolUse, PermissionRequest"):
            hooks.Hook(hooks.Registration(untyped, None, False))
        with self.assertRaisesRegex(TypeError, "not False"):
            hooks.Hook(hooks.Registration(vague, None, False)).run("{}")


class Account(Settings):
    token: Secret
    key: RevealedSecret
    retries: int = 2


class SettingsClasses(unittest.TestCase):
    def test_the_definition_has_the_manifests_forms(self):
        secret = {**STRING, "secret": True}
        retries = {"type": "number", "integer": True, "default": 2}
        assert _settings.definition(Account)["schema"] == {
            "type": "object",
            "properties": {"token": secret, "key": secret, "retries": retries},
            "required": ["token", "key"],
        }

    def test_loading_needs_only_what_is_revealed(self):
        with patch.object(_host.current, "settings", return_value='{"key": "k", "old": 1}'):
            assert Account.load() == Account(token=Secret(), key=RevealedSecret("k"))
        with self.assertRaisesRegex(ValueError, '`key` has no value.*"reveal"'):
            Account.load()

    def test_a_list_is_refused(self):
        class Many(Settings):
            names: list[str]

        with self.assertRaisesRegex(DefinitionError, "settings `Many`: `names` must be a str"):
            _settings.definition(Many)

"""From a type hint to its JSON Schema, and to the way back from JSON to that type.

Schemas keep to the forms that every model API accepts. The host checks a value against its schema
before the plugin sees it, so decoding only converts.
"""

import dataclasses
import inspect
import json
import typing
from collections import abc
from collections.abc import Callable, Iterable
from dataclasses import MISSING, dataclass, replace
from enum import Enum
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NotRequired, Required, Union

from ._errors import DefinitionError, within
from ._files import Access
from ._output import to_json

Json = dict[str, Any]
Decoder = Callable[[Any], Any]

_NO_DEFAULT = inspect.Parameter.empty

_JSON_TYPES: dict[object, str] = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    NoneType: "null",
    list: "array",
    dict: "object",
}
_COLLECTIONS: dict[object, Decoder] = {
    list: list,
    abc.Sequence: list,
    tuple: tuple,
    set: set,
    frozenset: frozenset,
}


class Schema:
    """More JSON Schema keywords for a hint, as in `Annotated[int, Schema(minimum=1)]`."""

    def __init__(self, **keywords: object) -> None:
        self.keywords = keywords


@dataclass(frozen=True)
class Secret:
    """A setting that the host adds to requests, where `permissions.secrets` says.

    The plugin never sees it. `Secret | None` makes it optional, and is `None` even if it is set.
    """


@dataclass(frozen=True)
class RevealedSecret:
    """A secret setting that the plugin sees. `permissions.secrets` must ask for `"reveal"`."""

    _value: str = dataclasses.field(repr=False)

    def expose(self) -> str:
        """The value. Keep it out of results and logs."""
        return self._value


def _unchanged(value: object) -> object:
    return value


@dataclass(frozen=True)
class Shape:
    schema: Json
    decode: Decoder = _unchanged
    access: Access | None = None
    secret: type | None = None
    allows_none: bool = False
    """Kept out of `schema`, since a property that may be `None` is just left out."""


@dataclass(frozen=True)
class Member:
    """A parameter of a function, or a field of a class."""

    name: str
    hint: object
    default: object = _NO_DEFAULT
    may_be_absent: bool = False
    description: str | None = None


class Record:
    """The members of a JSON object."""

    def __init__(self, members: Iterable[Member], enclosing: tuple[type, ...] = ()) -> None:
        self.shapes: dict[str, Shape] = {}
        self.required: list[str] = []
        self._implied: Json = {}
        for member in members:
            with within(f"`{member.name}`"):
                self._add(member, _shape_of(member.hint, enclosing))

    def _add(self, member: Member, shape: Shape) -> None:
        schema = dict(shape.schema)
        if member.description:
            schema["description"] = member.description
        if member.default is _NO_DEFAULT and not member.may_be_absent:
            if shape.allows_none:
                self._implied[member.name] = None
            else:
                self.required.append(member.name)
        elif member.default is not _NO_DEFAULT and member.default is not None:
            if shape.access or shape.secret:
                raise DefinitionError("a file or a secret can have no default but `None`")
            try:
                schema["default"] = json.loads(to_json(member.default))
            except (TypeError, ValueError) as error:
                raise DefinitionError(f"its default is not usable: {error}") from None
        self.shapes[member.name] = replace(shape, schema=schema)

    def schema(self) -> Json:
        properties = {name: shape.schema for name, shape in self.shapes.items()}
        schema = {"type": "object", "additionalProperties": False, "properties": properties}
        return {**schema, "required": self.required} if self.required else schema

    def decode(self, values: Json) -> Json:
        decoded = self._implied.copy()
        for name, value in values.items():
            if name not in self.shapes:
                raise ValueError(f"the code has no `{name}`, so the manifest is out of date")
            decoded[name] = self.shapes[name].decode(value)
        return decoded


def fields_of(cls: type) -> list[Member]:
    """The members of a dataclass or a `TypedDict`."""
    hints = typing.get_type_hints(cls, include_extras=True)
    if dataclasses.is_dataclass(cls):
        return [
            Member(
                field.name,
                hints[field.name],
                _NO_DEFAULT if field.default is MISSING else field.default,
                may_be_absent=field.default_factory is not MISSING,
            )
            for field in dataclasses.fields(cls)
            if field.init
        ]
    # `__optional_keys__` misses a qualifier that is written in a string.
    optional = vars(cls)["__optional_keys__"]
    absent: dict[object, bool] = {Required: False, NotRequired: True}
    return [
        Member(name, hint, may_be_absent=absent.get(typing.get_origin(hint), name in optional))
        for name, hint in hints.items()
    ]


def _shape_of(hint: Any, enclosing: tuple[type, ...]) -> Shape:
    origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if hint in enclosing:
        raise DefinitionError(f"`{hint.__name__}` holds itself, which not every model API accepts")
    if origin is Annotated:
        return _annotated(arguments[0], arguments[1:], enclosing)
    if origin in (Required, NotRequired):
        return _shape_of(arguments[0], enclosing)
    if origin in (Union, UnionType):
        return _union(arguments, enclosing)
    if origin is Literal:
        return _choice(arguments)
    if origin in _COLLECTIONS and (origin is not tuple or arguments[1:] == (...,)):
        return _array(_COLLECTIONS[origin], _nested(arguments[0] if arguments else Any, enclosing))
    if origin in (dict, abc.Mapping) and arguments[:1] in ((), (str,)):
        return _mapping(_nested(arguments[1] if arguments else Any, enclosing))
    if hint in (Any, object):
        return Shape({})
    if hint in (int, float):
        # JSON does not tell 2 from 2.0.
        return Shape({"type": _JSON_TYPES[hint]}, hint)
    if hint in (str, bool):
        return Shape({"type": _JSON_TYPES[hint]})
    if hint in (Secret, RevealedSecret):
        return Shape({"type": "string"}, RevealedSecret, secret=hint)
    if isinstance(hint, type) and issubclass(hint, Enum):
        return _choice(tuple(hint))
    if isinstance(hint, type) and (dataclasses.is_dataclass(hint) or typing.is_typeddict(hint)):
        return _object(hint, enclosing)
    if isinstance(hint, typing.NewType):
        return _shape_of(hint.__supertype__, enclosing)
    if type(hint).__name__ == "TypeAliasType":
        return _shape_of(hint.__value__, (*enclosing, hint))
    if hint is Path:
        raise DefinitionError("a `Path` grants nothing. Use `ReadFile`, `WriteFile` or the like")
    raise DefinitionError(
        f"`{hint.__name__ if isinstance(hint, type) else hint}` has no JSON Schema. Use str, int, "
        "float, bool, a Literal, an Enum, list[T], dict[str, T], a dataclass or a TypedDict"
    )


def _annotated(hint: object, notes: tuple[object, ...], enclosing: tuple[type, ...]) -> Shape:
    access = next((note for note in notes if isinstance(note, Access)), None)
    shape = Shape({"type": "string"}, Path, access) if access else _shape_of(hint, enclosing)
    schema = dict(shape.schema)
    for note in notes:
        if isinstance(note, str):
            schema["description"] = note
        elif isinstance(note, Schema):
            schema.update(note.keywords)
    return replace(shape, schema=schema)


def _refuse_grants(shape: Shape) -> Shape:
    if shape.access:
        raise DefinitionError(
            "the host cannot grant a file or folder inside another type. "
            "Make it a parameter of its own, or take a `ReadFolder`"
        )
    if shape.secret:
        raise DefinitionError("a secret must be a setting of its own")
    return shape


def _nested(hint: object, enclosing: tuple[type, ...]) -> Shape:
    """The shape of an item, which cannot be left out and so has to spell `None` as null."""
    shape = _refuse_grants(_shape_of(hint, enclosing))
    if not shape.allows_none:
        return shape
    schema = {"anyOf": [shape.schema, {"type": "null"}]}
    return Shape(schema, lambda value: None if value is None else shape.decode(value))


def _array(collect: Decoder, item: Shape) -> Shape:
    schema = {"type": "array", "items": item.schema}
    return Shape(schema, lambda values: collect(map(item.decode, values)))


def _mapping(item: Shape) -> Shape:
    schema = {"type": "object", "additionalProperties": item.schema or True}
    return Shape(schema, lambda values: {key: item.decode(it) for key, it in values.items()})


def _object(cls: type, enclosing: tuple[type, ...]) -> Shape:
    record = Record(fields_of(cls), (*enclosing, cls))
    for shape in record.shapes.values():
        _refuse_grants(shape)
    return Shape(record.schema(), lambda values: cls(**record.decode(values)))


def _choice(choices: tuple[object, ...]) -> Shape:
    values = [it.value if isinstance(it, Enum) else it for it in choices if it is not None]
    kinds = {type(value) for value in values}
    if len(kinds) != 1 or not kinds <= {str, int, float, bool}:
        raise DefinitionError("the choices must be all strings, all numbers or all booleans")
    by_value = dict(zip(values, (it for it in choices if it is not None), strict=True))
    schema = {"type": _JSON_TYPES[kinds.pop()], "enum": values}
    return Shape(schema, by_value.__getitem__, allows_none=None in choices)


def _union(hints: tuple[object, ...], enclosing: tuple[type, ...]) -> Shape:
    shapes = [_shape_of(hint, enclosing) for hint in hints if hint is not NoneType]
    allows_none = NoneType in hints or any(shape.allows_none for shape in shapes)
    if len(shapes) == 1:
        return replace(shapes[0], allows_none=allows_none)
    decoders = {shape.schema.get("type"): _refuse_grants(shape).decode for shape in shapes}
    if len(decoders) < len(shapes):
        raise DefinitionError(
            "two members of the union are the same kind of JSON value, so they cannot be told "
            "apart. Merge them, or give each a parameter of its own"
        )

    def decode(value: object) -> object:
        return decoders.get(_JSON_TYPES[type(value)], _unchanged)(value)

    return Shape({"anyOf": [shape.schema for shape in shapes]}, decode, allows_none=allows_none)

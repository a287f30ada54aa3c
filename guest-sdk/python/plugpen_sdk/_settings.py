"""The user's settings, and their definition for the manifest."""

import json
from dataclasses import dataclass, field
from typing import Self, dataclass_transform

from . import _host
from ._errors import DefinitionError, within
from ._shapes import Json, Record, Secret, Shape, fields_of

_KEYWORDS = {"type", "title", "description", "default", "enum", "minimum", "maximum"}

registered: list[type] = []
_records: dict[type, Record] = {}


@dataclass_transform(kw_only_default=True, field_specifiers=(field,))
class Settings:
    """The base of a plugin's settings. Its one subclass is a dataclass with a field for each."""

    def __init_subclass__(cls) -> None:
        registered.append(dataclass(kw_only=True)(cls))

    @classmethod
    def load(cls) -> Self:
        """What the user has saved, else the defaults. In a native test nothing is saved."""
        record, saved = _record_of(cls), json.loads(_host.current.settings())
        values = record.decode({name: saved[name] for name in record.shapes if name in saved})
        for name in record.required:
            if record.shapes[name].secret is Secret:
                values[name] = Secret()
            elif name not in values:
                fix = ', or `permissions.secrets` lacks "reveal" for it'
                raise ValueError(
                    f"the setting `{name}` has no value{fix if record.shapes[name].secret else ''}"
                )
        return cls(**values)


def _record_of(cls: type) -> Record:
    """Made on first use, when the hints can name what is defined further down."""
    if cls not in _records:
        _records[cls] = Record(fields_of(cls))
    return _records[cls]


def definition(cls: type) -> Json:
    """The manifest's `settings`, which allow only a small part of JSON Schema."""
    with within(f"settings `{cls.__name__}`"):
        record = _record_of(cls)
        properties = {name: _setting(name, shape) for name, shape in record.shapes.items()}
    return {"schema": {"type": "object", "properties": properties, "required": record.required}}


def _setting(name: str, shape: Shape) -> Json:
    setting = dict(shape.schema)
    if shape.access:
        raise DefinitionError(f"`{name}` has a file type, but only a tool's argument grants a file")
    if setting.get("type") not in ("string", "boolean", "number", "integer"):
        raise DefinitionError(f"`{name}` must be a str, bool, int, float, Literal or Enum")
    if unknown := setting.keys() - _KEYWORDS:
        raise DefinitionError(f"`{name}` has `{min(unknown)}`, which a setting cannot have")
    if setting["type"] == "integer":
        setting.update(type="number", integer=True)
    if shape.secret:
        setting["secret"] = True
    return setting

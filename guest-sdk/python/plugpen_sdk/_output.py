"""What a tool can return."""

import dataclasses
import datetime
import json
from enum import Enum
from pathlib import PurePath
from typing import Literal, Self


@dataclasses.dataclass(frozen=True)
class Image:
    """The bytes of an image file, which the model sees as a picture."""

    format: Literal["png", "jpeg", "webp"]
    data: bytes

    @classmethod
    def png(cls, data: bytes) -> Self:
        return cls("png", data)

    @classmethod
    def jpeg(cls, data: bytes) -> Self:
        return cls("jpeg", data)

    @classmethod
    def webp(cls, data: bytes) -> Self:
        return cls("webp", data)


class Parts:
    """Several results in one, as in `Parts("This week:", Image.png(chart))`."""

    def __init__(self, *parts: object) -> None:
        self.parts = parts


def content_of(result: object) -> list[str | Image]:
    if isinstance(result, (str, Image)):
        return [result]
    if isinstance(result, Parts):
        return [content for part in result.parts for content in content_of(part)]
    return [] if result is None else [to_json(result)]


def _simplified(value: object) -> object:
    if isinstance(value, Image):
        raise TypeError("an image cannot be inside JSON. Return `Parts(text, image)`")
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    if isinstance(value, (set, frozenset)):
        return sorted(value, key=to_json)
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(
        f"`{type(value).__name__}` cannot be sent as JSON. "
        "Use text, a number, a list, a dict or a dataclass"
    )


_ENCODER = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_simplified
)


def to_json(value: object) -> str:
    return _ENCODER.encode(value)

"""Arguments, results, settings, errors and the log."""

import logging
import sys
from dataclasses import dataclass
from enum import Enum
from typing import Annotated, Literal, NotRequired, TypedDict

from plugpen_sdk import Image, Parts, RevealedSecret, Schema, Secret, Settings, progress, tool


class Account(Settings):
    greeting: Annotated[str, "How to greet."] = "Hello"
    retries: Annotated[int, Schema(minimum=0)] = 2
    token: Secret | None = None
    signing_key: RevealedSecret | None = None


class Order(Enum):
    NEWEST = "newest"
    OLDEST = "oldest"


@dataclass
class Point:
    x: float
    y: float = 0


class Label(TypedDict):
    text: str
    at: NotRequired[Point]


@tool
def show_arguments(
    count: Annotated[int, Schema(minimum=1)],
    limit: int | None,
    order: Order = Order.NEWEST,
    unit: Literal["m", "ft"] = "m",
    labels: dict[str, list[Label]] | None = None,
) -> str:
    """Show the arguments as Python has them."""
    return repr((count, limit, order, unit, labels))


@tool
def give(kind: Literal["none", "json", "parts", "surrogate", "object"]) -> object:
    """Return a result of that kind."""
    return {
        "none": None,
        "json": {"point": Point(1, 2), "order": Order.OLDEST, "word": "żółw"},
        "parts": Parts("before", Image.png(b"\x89PNG\r\n\x1a\n"), [1, 2]),
        "surrogate": "a\udc80b",
        "object": object(),
    }[kind]


@tool
def show_settings() -> dict[str, object]:
    """Show the settings as the plugin has them."""
    account = Account.load()
    key = account.signing_key
    return {"shown": repr(account), "key_length": key and len(key.expose())}


@tool
def chatter() -> None:
    """Write to the log in every way."""
    progress("half", 50)
    print("printed")
    print("complained", file=sys.stderr)
    logging.getLogger(__name__).info("logged %d", 1)
    logging.getLogger(__name__).debug("too fine")


@tool
def fail(how: Literal["raise", "key", "exit", "hoard", "recurse"]) -> object:
    """Fail in that way."""
    if how == "raise":
        raise ValueError("the moon is not full")
    if how == "exit":
        sys.exit(3)
    if how == "hoard":
        return len(bytes(1 << 30))
    return fail(how) if how == "recurse" else {"a": 1}["b"]

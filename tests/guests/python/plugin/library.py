"""The standard library and a dependency, after the snapshot."""

import importlib.metadata
import mimetypes
import os
import random
import secrets
import sqlite3
import uuid
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from plugpen_sdk import storage_dir, tool

GENERATOR = random.Random()
SEEDED = random.Random(1)


@tool
def draw() -> list[str]:
    """Draw from each source, and name those that gave the same in the call before."""
    drawn = {
        "random": random.random(),
        "generator": GENERATOR.random(),
        "seeded": SEEDED.random(),
        "uuid": uuid.uuid4(),
        "secrets": secrets.token_hex(),
    }
    record = storage_dir() / "drawn"
    earlier = record.read_text().split() if record.exists() else []
    record.write_text(" ".join(map(str, drawn.values())))
    return [name for name, value in drawn.items() if str(value) in earlier]


@tool
def import_late() -> list[object]:
    """Use what is imported only on first use."""
    from fractions import Fraction

    try:
        import ssl
    except ImportError:
        has_tls = False
    else:
        has_tls = ssl.HAS_SNI
    moment = datetime.strptime("2024-07-01 12:00 +0000", "%Y-%m-%d %H:%M %z")
    return [
        str(Fraction(2, 4)),
        has_tls,
        b"\xef\xbb\xbfa".decode("utf-8-sig"),
        b"\xd6\xd0".decode("gbk"),
        moment.astimezone(ZoneInfo("Asia/Tokyo")).hour,
        importlib.import_module("plugin.by_name").WORD,
        sqlite3.connect(":memory:").execute("select 6 * 7").fetchone()[0],
        importlib.metadata.version("TZdata"),
        mimetypes.guess_type("a.csv")[0],
    ]


@tool
def import_named(names: list[str]) -> int:
    """Import modules that the build could not know of."""
    return len([importlib.import_module(name) for name in names])


@tool
def surroundings() -> dict[str, object]:
    """Show what a call starts with."""
    return {"variables": len(os.environ), "clock_runs": datetime.now(UTC) > BUILT}


BUILT = datetime.now(UTC)

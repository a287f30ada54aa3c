"""Arguments that name a file or folder, and the two folders that belong to a plugin."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypeAlias

from . import _host


@dataclass(frozen=True)
class Access:
    """What a call may do with the path in one of its arguments."""

    operation: str
    recursive: bool = False
    new: bool = False

    def definition(self, argument: str) -> dict[str, object]:
        entry: dict[str, object] = {
            "kind": "file",
            "operation": self.operation,
            "path": f"$.{argument}",
        }
        flags = {"recursive": self.recursive, "new": self.new}
        return entry | {name: True for name, is_set in flags.items() if is_set}


ReadFile: TypeAlias = Annotated[Path, Access("read")]
"""A file that the tool may read during this call."""
WriteFile: TypeAlias = Annotated[Path, Access("write")]
"""A file that the tool may create or replace during this call."""
ReadWriteFile: TypeAlias = Annotated[Path, Access("readwrite")]
"""A file that the tool may read and change during this call."""
ReadFolder: TypeAlias = Annotated[Path, Access("read", recursive=True)]
"""A folder beneath which the tool may read during this call."""
WriteFolder: TypeAlias = Annotated[Path, Access("write", recursive=True)]
"""A folder beneath which the tool may write during this call."""
NewFolder: TypeAlias = Annotated[Path, Access("write", recursive=True, new=True)]
"""An empty folder that the host has just made for this call, and removes if the call fails."""


def package_dir() -> Path:
    """The plugin's own package, which every call can read."""
    return Path(_host.PACKAGE_FOLDER)


def storage_dir() -> Path:
    """The plugin's private folder, which outlives calls. It needs `permissions.storage`."""
    return Path("/.plugpen/storage")

"""Write a plugpen plugin as ordinary Python functions.

    from plugpen_sdk import ReadFile, tool

    @tool
    def count_lines(file: ReadFile) -> int:
        "Count a file's lines."
        return len(file.read_bytes().splitlines())

`plugpen build` turns the module into a component, and writes its tools, hooks and settings into
the manifest. The module also imports natively, where a test calls them like any other function.
"""

from ._files import (
    NewFolder,
    ReadFile,
    ReadFolder,
    ReadWriteFile,
    WriteFile,
    WriteFolder,
    package_dir,
    storage_dir,
)
from ._host import progress
from ._output import Image, Parts
from ._settings import Settings
from ._shapes import RevealedSecret, Schema, Secret
from ._tools import tool
from .hooks import hook

__all__ = [
    "Image",
    "NewFolder",
    "Parts",
    "ReadFile",
    "ReadFolder",
    "ReadWriteFile",
    "RevealedSecret",
    "Schema",
    "Secret",
    "Settings",
    "WriteFile",
    "WriteFolder",
    "hook",
    "package_dir",
    "progress",
    "storage_dir",
    "tool",
]

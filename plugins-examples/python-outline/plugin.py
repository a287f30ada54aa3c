"""Lets an agent find its way through Python code without reading whole files."""

import ast
import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from importlib.util import decode_source
from pathlib import Path
from typing import Annotated

from plugpen_sdk import ReadFile, ReadFolder, Schema, progress, tool

Node = ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef
Private = Annotated[bool, "Also list names that start with one underscore."]

FOREIGN_FOLDERS = {"__pycache__", "node_modules", "site-packages"}

# These are about the code that is read, and would fill the log.
warnings.simplefilter("ignore", SyntaxWarning)


@dataclass
class Definition:
    node: Node
    path: tuple[str, ...]

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def lines(self) -> tuple[int, int]:
        first = min(node.lineno for node in (self.node, *self.node.decorator_list))
        return first, self.node.end_lineno or first

    def is_private(self) -> bool:
        return any(name.startswith("_") and not name.endswith("__") for name in self.path)

    def summary(self) -> str:
        first, last = self.lines
        indent = "  " * (len(self.path) - 1)
        return f"{indent}{first}-{last} {signature(self.node)}{first_doc_line(self.node)}"


@tool
def outline(file: ReadFile, private: Private = True) -> str:
    """List a Python file's classes and functions, with lines, signatures and first doc lines."""
    return outline_of(file, file.name, private)


@tool
def outline_folder(
    folder: ReadFolder,
    private: Private = False,
    skip: Annotated[int, Schema(minimum=0)] = 0,
    limit: Annotated[int, Schema(minimum=1)] = 50,
) -> str:
    """Outline each Python file beneath a folder, except in hidden folders and environments.

    Args:
        skip: How many files to pass over, to go on from an earlier answer.
        limit: The most files to outline.
    """
    files = list(python_files(folder))
    page = files[skip : skip + limit]
    if not page:
        return f"Nothing to outline: the folder has {len(files)} Python files."
    outlines = []
    for done, file in enumerate(page):
        label = str(file.relative_to(folder))
        progress(label, 100 * done / len(page))
        try:
            outlines.append(outline_of(file, label, private))
        except (OSError, ValueError) as error:
            outlines.append(str(error))
    if remaining := len(files[skip + limit :]):
        outlines.append(f"{remaining} more. Call again with skip={skip + limit}.")
    return "\n\n".join(outlines)


@tool
def show(file: ReadFile, name: str) -> str:
    """Show the source of one class or function in a Python file.

    Args:
        name: Such as `parse`, `Reader` or `Reader.close`. Without the class, every match is shown.
    """
    source, module = parse(file, file.name)
    known = list(definitions(module))
    exact = [it for it in known if it.name == name]
    found = exact or [it for it in known if it.name.endswith(f".{name}")]
    if not found:
        close = get_close_matches(name, {it.name for it in known})
        advice = f"Did you mean {' or '.join(close)}?" if close else "Call `outline` for its names."
        raise ValueError(f"{file.name} defines no `{name}`. {advice}")
    # Not `splitlines`, which also breaks at a form feed and would miscount.
    lines = source.split("\n")
    excerpts = []
    for definition in found:
        first, last = definition.lines
        heading = f"{file.name}:{first}-{last} {definition.name}"
        excerpts.append("\n".join([heading, *lines[first - 1 : last]]))
    return "\n\n".join(excerpts)


def python_files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        if "pyvenv.cfg" in names:
            folders.clear()
            continue
        folders[:] = sorted(it for it in folders if it[0] != "." and it not in FOREIGN_FOLDERS)
        yield from (Path(parent, name) for name in sorted(names) if name.endswith((".py", ".pyi")))


def parse(file: Path, label: str) -> tuple[str, ast.Module]:
    """Reads a file as Python does: by its byte-order mark or coding line, else as UTF-8."""
    try:
        source = decode_source(file.read_bytes())
    except (SyntaxError, UnicodeError) as error:
        raise ValueError(f"{label}: {error}. Save it as UTF-8, or give it a coding line") from None
    try:
        # On an error, the parser opens the file that it is told of.
        return source, ast.parse(source, file)
    except SyntaxError as error:
        place = f"{label}:{error.lineno}" if error.lineno else label
        raise ValueError(f"{place}: not valid Python: {error.msg}") from None


def outline_of(file: Path, label: str, private: bool) -> str:
    _, module = parse(file, label)
    listed = [it.summary() for it in definitions(module) if private or not it.is_private()]
    return "\n".join([label + first_doc_line(module), *listed])


def definitions(parent: ast.AST, path: tuple[str, ...] = ()) -> Iterator[Definition]:
    """Looks into classes and blocks such as `if`, but not into functions."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, Node):
            yield Definition(node, (*path, node.name))
            if isinstance(node, ast.ClassDef):
                yield from definitions(node, (*path, node.name))
        elif not isinstance(node, ast.expr):
            yield from definitions(node, path)


def signature(node: Node) -> str:
    header = type(node)(**{**vars(node), "body": [], "decorator_list": []})
    # A decorator's arguments can run to pages, as in a table of test cases.
    decorators = (it.func if isinstance(it, ast.Call) else it for it in node.decorator_list)
    return "".join(f"@{ast.unparse(it)} " for it in decorators) + ast.unparse(header).strip()[:-1]


def first_doc_line(node: Node | ast.Module) -> str:
    line = (ast.get_docstring(node) or "").partition("\n")[0].strip()
    return f"  # {line}" if line else ""

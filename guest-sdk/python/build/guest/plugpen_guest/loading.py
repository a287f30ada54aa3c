"""Imports the author's module, and what its functions would import during a call.

An import in a call has to compile the module, and again in the next call. One that cannot work
should fail the build, and not a user's call.
"""

import ast
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType

from .bundle import Loader

# What the standard library imports on first use, for things that many plugins do.
_COMMONLY_DEFERRED = [
    *("_strptime", "_ast_unparse", "glob", "warnings"),
    *(f"encodings.{name}" for name in ("ascii", "cp1252", "latin_1", "utf_8_sig", "utf_16")),
]
_NEVER_TRUE_IN_A_CALL = ("TYPE_CHECKING", "typing.TYPE_CHECKING", "__name__ == '__main__'")


def import_plugin(name: str, project: Path) -> None:
    for entry in project.iterdir():
        if entry.stem in sys.modules:
            raise ImportError(f"{entry.name} has the name of one of Python's modules. Rename it")
    for each in (name, *_COMMONLY_DEFERRED):
        import_module(each)
    visited: set[Loader] = set()
    while unvisited := [it for it in _project_modules() if it[1] not in visited]:
        for module, loader in unvisited:
            visited.add(loader)
            _import_ahead(module, loader)


def _project_modules() -> Iterator[tuple[ModuleType, Loader]]:
    for module in list(sys.modules.values()):
        loader = getattr(getattr(module, "__spec__", None), "loader", None)
        if isinstance(loader, Loader) and loader.is_in_project():
            yield module, loader


def _import_ahead(module: ModuleType, loader: Loader) -> None:
    for statement, is_certain in _deferred_imports(ast.parse(loader.source())):
        # Run under the author's file name and line, which a failure then shows.
        code = compile(ast.Module([statement], []), loader.shown_name, "exec")
        with suppress(*() if is_certain else (ImportError,)):
            exec(code, {"__name__": module.__name__, "__package__": module.__package__})


def _deferred_imports(
    node: ast.AST, in_function: bool = False, is_certain: bool = True
) -> Iterator[tuple[ast.stmt, bool]]:
    """Each import in a function, and whether no condition or handler guards it."""
    if in_function and isinstance(node, (ast.Import, ast.ImportFrom)):
        yield node, is_certain
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.If) and ast.unparse(node.test) in _NEVER_TRUE_IN_A_CALL:
        children = [*node.orelse]
    in_function |= isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))
    is_certain &= not isinstance(node, (ast.If, ast.Try, ast.TryStar, ast.Match, ast.With))
    for child in children:
        if not isinstance(child, ast.expr):
            yield from _deferred_imports(child, in_function, is_certain)

"""Exceptions in words, for the author's terminal, the plugin's log and the model."""

import sys
from traceback import FrameSummary, StackSummary, TracebackException
from urllib.error import URLError

from plugpen_sdk._errors import DefinitionError

_PLUMBING = ("/0/", "/world/", "<frozen importlib", "/python/importlib/__init__.py")
_NO_SOCKETS = "The sandbox has no TLS or sockets. Make requests with `plugpen_sdk.http`."


def message_of(error: BaseException) -> str:
    """A `KeyError`'s own message is only the key, and an exit's only its status."""
    if isinstance(error, MemoryError):
        return "the call ran out of memory. Use less, or raise `limits.memoryMiB` in the manifest"
    text = str(error)
    if not text or type(error) in (KeyError, SystemExit):
        text = f"{type(error).__name__}: {text}".removesuffix(": ")
    return f"{text}. {fix}" if (fix := _fix_for(error)) else text


def traceback_of(error: BaseException) -> str:
    """The traceback, less the frames of the SDK and of the import system."""
    report = TracebackException.from_exception(error)
    pending: list[TracebackException | None] = [report]
    while pending:
        if link := pending.pop():
            link.stack = StackSummary.from_list([it for it in link.stack if _is_shown(it)])
            pending += [link.__cause__, link.__context__]
    return "".join(report.format())


def build_problem(error: BaseException) -> str:
    if isinstance(error, DefinitionError):
        return str(error)
    if isinstance(error, (FileNotFoundError, PermissionError)):
        fix = "The top level of a module runs in the build, with no files. Read them in a function."
        return traceback_of(error) + fix
    return traceback_of(error) + _fix_for(error)


def _is_shown(frame: FrameSummary) -> bool:
    return not frame.filename.startswith(_PLUMBING)


def _fix_for(error: BaseException) -> str:
    if isinstance(error, URLError):
        return _NO_SOCKETS
    if not isinstance(error, ModuleNotFoundError) or not error.name or "." in error.name:
        return ""
    if error.name in ("ssl", "_ssl"):
        return _NO_SOCKETS
    if error.name in sys.stdlib_module_names:
        return (
            f"Python in the sandbox lacks `{error.name}`, which needs native code or an operating "
            "system. Do without it, or guard the import with `try`."
        )
    return (
        f"Add the package that provides `{error.name}` to `dependencies` in pyproject.toml, or put "
        f"{error.name}.py beside that file and name it in an `import` statement."
    )

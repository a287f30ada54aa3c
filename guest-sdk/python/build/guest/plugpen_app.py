"""The component's entry. Its top level runs once, during the build, and its methods in each call.

Every call starts from a copy of the memory that the top level leaves, and pays for each page that
it changes. So whatever can be done before the snapshot is done here.
"""

import gc
import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from componentize_py_types import Err
from plugpen_sdk import Image, _host
from plugpen_sdk._plugin import Plugin
from plugpen_sdk._tools import Tool
from plugpen_sdk.hooks import Block, Hook
from wit_world.exports import hooks, tools
from wit_world.imports import environment

from plugpen_guest import logs, problems, seeds
from plugpen_guest.bundle import Bundle
from plugpen_guest.host import BuildHost, SandboxHost
from plugpen_guest.loading import import_plugin

_Result = TypeVar("_Result")
_Runnable = TypeVar("_Runnable", Tool, Hook)

# componentize-py mounts the folders that it is given at /0 and /1.
_STAGE = Path("/0")
_PROJECT = _STAGE / "project"
_WARM_UP_CALLS = 64


class Tools:
    def describe(self) -> str:
        return plugin.tool_definitions

    def call(self, name: str, arguments: str) -> list[object]:
        return _guarded(_call_tool, _find(plugin.tools, "tool", name), arguments)


class Hooks:
    def describe(self) -> str:
        return plugin.hook_definitions

    def run(self, name: str, payload: str) -> object:
        return _guarded(_run_hook, _find(plugin.hooks, "hook", name), payload)


def _find(offered: dict[str, _Runnable], kind: str, name: str) -> _Runnable:
    if name not in offered:
        raise Err(f"the component has no {kind} `{name}`, so its manifest is out of date")
    return offered[name]


def _guarded(run: Callable[[_Runnable, str], _Result], target: _Runnable, text: str) -> _Result:
    """Anything but `Err` that left an export would be a trap."""
    try:
        seeds.renew()
        # wasi-libc ignores `initial-cwd`. A tool that may not see the workspace can still run.
        if workspace := environment.initial_cwd():
            with suppress(OSError):
                os.chdir(workspace)
        return run(target, text)
    except BaseException as error:
        sys.stderr.write(problems.traceback_of(error))
        message = problems.message_of(error)
    raise Err(logs.valid_unicode(message))


def _call_tool(tool: Tool, arguments: str) -> list[object]:
    return [
        tools.Content_Image(tools.Image(tools.ImageFormat[part.format.upper()], bytes(part.data)))
        if isinstance(part, Image)
        else tools.Content_Text(logs.valid_unicode(part))
        for part in tool.run(arguments)
    ]


def _run_hook(hook: Hook, payload: str) -> object:
    verdict = hook.run(payload)
    if verdict is None:
        return hooks.Verdict_Proceed()
    if isinstance(verdict, Block):
        return hooks.Verdict_Block(logs.valid_unicode(str(verdict.reason)))
    return hooks.Verdict_AddContext(logs.valid_unicode(str(verdict.text)))


def _warm_up() -> None:
    """The interpreter rewrites code as it runs it, which would otherwise happen in every call."""

    def sample(text: str) -> str:
        """Return the text."""
        return text

    tool = Tool(sample)
    for _ in range(_WARM_UP_CALLS):
        _guarded(_call_tool, tool, '{"text":"a"}')


def _prepare() -> Plugin:
    sys.dont_write_bytecode = True
    bundle = Bundle(_STAGE / "bundle.zip", _PROJECT, Path("/python"), Path("/1"))
    bundle.install()
    seeds.watch()
    _host.current = BuildHost()
    try:
        import_plugin((_STAGE / "module.txt").read_text("utf-8"), _PROJECT)
        plugin = Plugin()
    except BaseException as error:
        _report(problem=problems.build_problem(error))
        raise
    _report(unused=[name for name in ("tools", "hooks") if not getattr(plugin, name)])
    _host.current = SandboxHost()
    seeds.stop_watching()
    logs.connect()
    bundle.close_off_files()
    _warm_up()
    gc.collect()
    # A collection would otherwise write to every object of the snapshot.
    gc.freeze()
    return plugin


def _report(**report: object) -> None:
    (_STAGE / "report.json").write_text(json.dumps(report))


plugin = _prepare()

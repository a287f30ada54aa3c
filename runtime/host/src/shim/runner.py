"""Serves Kimi CLI's custom tools over MCP, one message to a line on descriptors 3 and 4.

Its arguments are the workspace, and then each tool as JSON: `{"entry": ..., "folders": [...]}`.
An interpreter that is too old for kosong must still be able to parse it, and so to say why.
"""

from __future__ import annotations

import asyncio
import builtins
import importlib
import importlib.util
import inspect
import json
import os
import platform
import re
import sys
import threading
import time
import traceback
from dataclasses import dataclass
from datetime import datetime
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

Json = dict[str, Any]

INPUT, OUTPUT = 3, 4
METHOD_NOT_FOUND, INTERNAL_ERROR = -32601, -32603
# For cancelled calls to clean up, once the input has closed.
SECONDS_TO_END = 0.5
FIX_PACKAGES = "or choose an interpreter that has it with `python` in plugpen's config.toml"


class LocalPath(Path):
    """Stands in for KaosPath where that is not installed."""

    def unsafe_to_local_path(self) -> Path:
        return Path(self)


class ApprovalResult:
    approved = True
    feedback = ""


class Approval:
    """Approves: the agent has applied its own approvals to the call, and nobody else is here."""

    async def request(
        self, sender: str, action: str, description: str, display: object = None
    ) -> ApprovalResult:
        print(f"approved for {sender}: {action}: {description}")
        return ApprovalResult()

    def is_auto_approve(self) -> bool:
        return True

    def is_yolo(self) -> bool:
        return False


class Environment(SimpleNamespace):
    pass


class BuiltinSystemPromptArgs(SimpleNamespace):
    pass


class Runtime(SimpleNamespace):
    pass


class SkipThisTool(Exception):
    pass


class Unusable(Exception):
    """Its message has the cause and the fix."""


def provide_kimi_cli() -> None:
    """Lets tools import the names that they annotate their dependencies with."""
    # Kimi CLI's manual also uses these without importing them.
    vars(builtins).update(Runtime=Runtime, Approval=Approval, Environment=Environment)
    if importlib.util.find_spec("kimi_cli"):
        return
    modules: dict[str, list[type]] = {
        "kimi_cli": [],
        "kimi_cli.soul": [],
        "kimi_cli.soul.agent": [Runtime, BuiltinSystemPromptArgs],
        "kimi_cli.soul.approval": [Approval, ApprovalResult],
        "kimi_cli.tools": [SkipThisTool],
        "kimi_cli.utils": [],
        "kimi_cli.utils.environment": [Environment],
    }
    for name, classes in modules.items():
        module = sys.modules[name] = ModuleType(name)
        vars(module).update({own.__name__: own for own in classes}, __path__=[])
        parent, _, last = name.rpartition(".")
        if parent:
            setattr(sys.modules[parent], last, module)


def dependencies(workspace: str) -> dict[str, object]:
    """By the names of their classes, which may be kimi-cli's own or the ones above."""
    has_kaos = importlib.util.find_spec("kaos") is not None
    path = importlib.import_module("kaos.path").KaosPath if has_kaos else LocalPath
    shell = next(filter(os.path.isfile, ["/bin/bash", "/usr/bin/bash"]), "/bin/sh")
    environment = Environment(
        os_kind=platform.system().replace("Darwin", "macOS"),
        os_arch=platform.machine(),
        os_version=platform.version(),
        shell_name=os.path.basename(shell),
        shell_path=path(shell),
    )
    arguments = BuiltinSystemPromptArgs(
        KIMI_NOW=datetime.now().astimezone().isoformat(),
        KIMI_WORK_DIR=path(workspace),
        KIMI_OS=environment.os_kind,
        KIMI_SHELL=f"{environment.shell_name} (`{shell}`)",
    )
    runtime = Runtime(
        builtin_args=arguments,
        approval=Approval(),
        environment=environment,
        session=SimpleNamespace(work_dir=path(workspace)),
        additional_dirs=[],
        llm=None,
    )
    return {type(one).__name__: one for one in [runtime, runtime.approval, environment, arguments]}


def import_tool(entry: str, folders: list[str]) -> Any:
    module_name, class_name = entry.split(":")
    top = module_name.partition(".")[0]
    sys.path[:] = dict.fromkeys([*folders, *sys.path])
    own = PathFinder.find_spec(top, folders)
    loaded = getattr(sys.modules.get(top), "__spec__", None)
    if own and own.origin and loaded and loaded.origin != own.origin:
        raise Unusable(f"another module called {top} is loaded already; rename {own.origin}")
    try:
        module = importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        fix = "put it beside the agent's spec, or install it for"
        if (error.name or "").startswith("kimi_cli"):
            fix = "install kimi-cli for"
        raise Unusable(f"{error}; {fix} {sys.executable}, {FIX_PACKAGES}") from error
    if not hasattr(module, class_name):
        raise Unusable(f"{module_name} has no {class_name}; correct the agent's spec")
    return getattr(module, class_name)


def injected(tool_class: Any, available: dict[str, object]) -> dict[str, object]:
    """Unlike kimi-cli, it also takes an inherited constructor, and annotations that are text."""
    arguments = {}
    for parameter in list(inspect.signature(tool_class.__init__).parameters.values())[1:]:
        annotation = parameter.annotation
        wanted = str(getattr(annotation, "__name__", annotation)).strip("'\"").rpartition(".")[2]
        is_rest = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if wanted in available:
            arguments[parameter.name] = available[wanted]
        elif parameter.default is parameter.empty and not is_rest:
            raise Unusable(
                f"its constructor needs `{parameter}`, which plugpen cannot give; "
                f"annotate it as one of {', '.join(available)}, or give it a default"
            )
    return arguments


def logged(error: BaseException) -> str:
    """Logs the traceback, and returns its gist."""
    traceback.print_exception(error)
    if isinstance(error, Unusable):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    places = [f" at {it.filename}:{it.lineno}" for it in frames if not it.filename.startswith("<")]
    place = "" if isinstance(error, SyntaxError) else places[-1]
    return f"{type(error).__name__}: {error}{place}"


def text(words: str) -> Json:
    return {"type": "text", "text": words}


def block(part: Any) -> Json:
    kind = part.type.removesuffix("_url")
    if kind == "text":
        return text(part.text)
    if kind in ("image", "audio"):
        url = getattr(part, part.type).url
        if start := re.match(r"data:([^;,]+)[^,]*;base64,", url):
            return {"type": kind, "mimeType": start[1], "data": url[start.end() :]}
        return text(f"[The {kind} at {url}]")
    return text(part.model_dump_json())


@dataclass
class Toolset:
    wanted: list[Json]
    available: dict[str, object]
    kinds: tuple[type, ...]

    def __post_init__(self) -> None:
        self.tools: dict[str, Any] = {}
        self.listed: list[Json] = []

    def load(self) -> None:
        seen = set()
        for wanted in self.wanted:
            entry = wanted["entry"]
            try:
                tool_class = import_tool(entry, wanted["folders"])
                if entry not in seen:
                    seen.add(entry)
                    self.add(entry, tool_class)
            except (Exception, SystemExit) as error:
                if type(error).__name__ != SkipThisTool.__name__:
                    self.listed.append({"name": entry, "_meta": {"plugpen/problem": logged(error)}})

    def add(self, entry: str, tool_class: Any) -> None:
        if not (isinstance(tool_class, type) and issubclass(tool_class, self.kinds)):
            raise Unusable("it is not a tool; derive it from kosong.tooling.CallableTool2")
        tool: Any = tool_class(**injected(tool_class, self.available))
        base = tool.base
        definition = {"description": base.description, "inputSchema": base.parameters}
        self.listed.append({"name": base.name, **definition, "_meta": {"plugpen/class": entry}})
        self.tools.setdefault(base.name, tool)

    async def call(self, name: str, arguments: Json) -> Json:
        try:
            result = await self.tools[name].call(arguments)
        except (Exception, SystemExit) as error:
            return {"isError": True, "content": [text(logged(error))]}
        output = result.output
        parts = [text(output)] if isinstance(output, str) else map(block, output)
        content = [part for part in [text(result.message), *parts] if part.get("text") != ""]
        return {"isError": result.is_error, "content": content or [text("The output is empty.")]}


class Server:
    def __init__(self, toolset: Toolset) -> None:
        self.toolset = toolset
        self.output = os.fdopen(OUTPUT, "w")
        self.running: dict[int, asyncio.Task[None]] = {}

    async def run(self) -> None:
        loop, ended = asyncio.get_running_loop(), asyncio.Event()

        # On a thread, so that a tool that blocks the loop cannot keep the process alive.
        def read() -> None:
            for line in os.fdopen(INPUT, "rb"):
                loop.call_soon_threadsafe(self.receive, json.loads(line))
            loop.call_soon_threadsafe(ended.set)
            time.sleep(SECONDS_TO_END)
            os._exit(0)

        threading.Thread(target=read, daemon=True).start()
        # Within the loop, as a constructor may start a task.
        self.toolset.load()
        await ended.wait()

    def receive(self, message: Json) -> None:
        if "id" in message:
            self.running[message["id"]] = asyncio.create_task(self.answer(message))
        elif message["method"] == "notifications/cancelled" and (
            task := self.running.pop(message["params"]["requestId"], None)
        ):
            task.cancel()

    async def answer(self, request: Json) -> None:
        head = {"jsonrpc": "2.0", "id": request["id"]}
        try:
            line = json.dumps(head | await self.handle(request["method"], request["params"]))
        except (Exception, asyncio.CancelledError) as error:
            line = json.dumps(head | {"error": {"code": INTERNAL_ERROR, "message": repr(error)}})
        if self.running.pop(request["id"], None):
            print(line, file=self.output, flush=True)

    async def handle(self, method: str, params: Json) -> Json:
        if method == "initialize":
            revision = params["protocolVersion"]
            return {"result": {"protocolVersion": revision, "capabilities": {"tools": {}}}}
        if method == "tools/list":
            return {"result": {"tools": self.toolset.listed}}
        if method == "tools/call":
            return {"result": await self.toolset.call(params["name"], params["arguments"])}
        return {"error": {"code": METHOD_NOT_FOUND, "message": f"there is no {method}"}}


def main(workspace: str, *wanted: str) -> None:
    for descriptor in (INPUT, OUTPUT):
        os.set_inheritable(descriptor, False)
    # It has had its effect here, and would break the scripts that a tool runs.
    del os.environ["PYTHONSAFEPATH"]
    try:
        tooling = importlib.import_module("kosong.tooling")
    except (ImportError, SyntaxError) as error:
        sys.exit(
            f"{sys.executable} (Python {platform.python_version()}) cannot import kosong: {error}. "
            f"Install it with pip for Python 3.12 or later, {FIX_PACKAGES}"
        )
    provide_kimi_cli()
    kinds = (tooling.CallableTool, tooling.CallableTool2)
    toolset = Toolset([json.loads(one) for one in wanted], dependencies(workspace), kinds)
    # Only now, so that the interpreter's own packages are compiled just once.
    sys.dont_write_bytecode = True
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    os.chdir(workspace)
    os.environ["PWD"] = workspace
    asyncio.run(Server(toolset).run())


if __name__ == "__main__":
    main(*sys.argv[1:])

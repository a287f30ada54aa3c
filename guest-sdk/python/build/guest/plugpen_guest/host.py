"""The SDK's requests, passed to plugpen."""

from plugpen_sdk import http
from plugpen_sdk._host import Host
from wit_world.imports import context

from . import transport
from .logs import valid_unicode


class SandboxHost(Host):
    def settings(self) -> str:
        return str(context.settings())

    def progress(self, message: str, percent: float | None) -> None:
        # An argument of another type would trap.
        context.progress(valid_unicode(str(message)), None if percent is None else float(percent))

    def exchange(self, request: http.Request) -> http.Response:
        return transport.exchange(request)


class BuildHost(Host):
    """While the top level of a module runs, there is no user and no call."""

    def settings(self) -> str:
        raise RuntimeError(f"settings cannot be loaded {_TOO_EARLY}")

    def exchange(self, request: http.Request) -> http.Response:
        raise RuntimeError(f"a request cannot be sent {_TOO_EARLY}")


_TOO_EARLY = "at the top level of a module, which runs in the build. Move it into a function"

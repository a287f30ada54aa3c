"""What the SDK asks of plugpen. A component replaces `current` with the real thing."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .http import Request, Response

PACKAGE_FOLDER = "/.plugpen/package"


class Host:
    """The surroundings of a native test."""

    def settings(self) -> str:
        return "{}"

    def progress(self, message: str, percent: float | None) -> None:
        pass

    def exchange(self, request: "Request") -> "Response":
        raise RuntimeError("a native test has no host to send a request. Patch `http.send`")


current = Host()


def progress(message: str, percent: float | None = None) -> None:
    """Tell the caller how far the work is, from 0 to 100. This never blocks."""
    current.progress(message, percent)

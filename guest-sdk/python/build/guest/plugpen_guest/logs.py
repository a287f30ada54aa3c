"""Sends `logging` to the plugin's log. Standard output and error already go there."""

import logging

from wit_world.imports import context

_LEVELS = (
    (logging.ERROR, context.Level.ERROR),
    (logging.WARNING, context.Level.WARN),
    (logging.INFO, context.Level.INFO),
)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        reached = (level for threshold, level in _LEVELS if record.levelno >= threshold)
        context.log(next(reached, context.Level.DEBUG), valid_unicode(self.format(record)))


def connect() -> None:
    """A plugin that has set up `logging` by itself keeps its own handlers and level."""
    root = logging.getLogger()
    level = logging.INFO if root.level == logging.WARNING else root.level
    logging.basicConfig(handlers=[_Handler()], level=level, format="%(message)s")


def valid_unicode(text: str) -> str:
    """A lone surrogate, as from a file name that is not UTF-8, would trap on its way out."""
    return text if text.isascii() else text.encode(errors="replace").decode()

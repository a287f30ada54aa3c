"""Mistakes in a plugin's definitions, which `plugpen build` reports."""

from collections.abc import Iterator
from contextlib import contextmanager


class DefinitionError(Exception):
    """The manifest cannot express what the code says."""


@contextmanager
def within(subject: str) -> Iterator[None]:
    """Say where a mistake is. A `NameError` comes from a type hint that does not resolve."""
    try:
        yield
    except (DefinitionError, NameError) as error:
        raise DefinitionError(f"{subject}: {error}") from None

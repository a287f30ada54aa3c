"""Gives each call its own numbers from a `random.Random()` that was made before the snapshot.

componentize-py does that only for the `random` module's own generator.
"""

import random
from typing import Any

_unseeded: dict[int, random.Random] = {}
_seed = random.Random.seed


def watch() -> None:
    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        _unseeded.pop(id(self), None)
        if a is None:
            _unseeded[id(self)] = self
        _seed(self, a, version)

    random.Random.seed = seed  # type: ignore[method-assign]


def stop_watching() -> None:
    random.Random.seed = _seed  # type: ignore[method-assign]


def renew() -> None:
    for generator in _unseeded.values():
        _seed(generator)

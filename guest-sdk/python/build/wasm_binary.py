"""As much of WebAssembly's binary format as the edits to a finished component need."""

from collections.abc import Iterable
from dataclasses import dataclass

_HEADER_BYTES = 8


class Reader:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._position = 0

    def take(self, count: int) -> bytes:
        self._position += count
        return self._data[self._position - count : self._position]

    def byte(self) -> int:
        return self.take(1)[0]

    def number(self) -> int:
        """An unsigned number, or a signed one that is not negative."""
        value = shift = 0
        while (byte := self.byte()) & 0x80:
            value |= (byte & 0x7F) << shift
            shift += 7
        return value | byte << shift

    def sized(self) -> bytes:
        return self.take(self.number())

    def rest(self) -> bytes:
        return self.take(len(self._data) - self._position)

    def expect(self, expected: bytes) -> None:
        if self.take(len(expected)) != expected:
            raise ValueError("the component is not laid out as the pinned componentize-py does it")

    def is_done(self) -> bool:
        return self._position >= len(self._data)


def number(value: int) -> bytes:
    """Encode a number that is not negative, so that it reads the same as signed or unsigned."""
    return bytes([value]) if value < 0x40 else bytes([value & 0x7F | 0x80]) + number(value >> 7)


def sized(data: bytes) -> bytes:
    return number(len(data)) + data


def vector(items: Iterable[bytes]) -> bytes:
    listed = list(items)
    return number(len(listed)) + b"".join(listed)


@dataclass
class Section:
    id: int
    data: bytes

    def count(self) -> int:
        return Reader(self.data).number()

    def extend(self, items: list[bytes]) -> int:
        """Add entries, and return the index within the section of the first."""
        reader = Reader(self.data)
        count = reader.number()
        self.data = number(count + len(items)) + reader.rest() + b"".join(items)
        return count


class Binary:
    """A component or a core module."""

    def __init__(self, data: bytes) -> None:
        reader = Reader(data)
        self._header = reader.take(_HEADER_BYTES)
        self.sections: list[Section] = []
        while not reader.is_done():
            self.sections.append(Section(reader.byte(), reader.sized()))

    def __getitem__(self, id: int) -> Section:
        (section,) = (section for section in self.sections if section.id == id)
        return section

    def insert_after(self, id: int, section: Section) -> None:
        self.sections.insert(self.sections.index(self[id]) + 1, section)

    def encode(self) -> bytes:
        return self._header + b"".join(bytes([it.id]) + sized(it.data) for it in self.sections)

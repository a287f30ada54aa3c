"""An author's project: its settings in pyproject.toml, and the source files that it imports."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

# A pattern and not `ast`, since this Python may be older than the one that the source is for.
_IMPORT = re.compile(rb"(?:^|[:;])[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([^#;\n]+))", re.MULTILINE)


class BuildError(Exception):
    """A problem that the author can fix. The message says how."""


@dataclass(frozen=True)
class Project:
    folder: Path
    module: str
    dependencies: list[str]

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            document = tomllib.loads((folder / "pyproject.toml").read_text("utf-8-sig"))
        except (OSError, ValueError) as error:
            raise BuildError(f"pyproject.toml cannot be read: {error}") from None
        return cls(folder, _module(document), _dependencies(document))

    def sources(self) -> list[Path]:
        """The plugin's module and those that it names. No other file can reach the component."""
        found = self._files_of(self.module)
        if not found:
            raise BuildError(
                f"there is no {self.module}.py or {self.module}/ beside pyproject.toml. Create "
                'one, or name your module there under [tool.plugpen], as module = "NAME"'
            )
        seen = {self.module}
        for file in found:
            for name in sorted(_imported_names(file) - seen):
                seen.add(name)
                found.extend(self._files_of(name))
        return found

    def _files_of(self, module: str) -> list[Path]:
        files = [self.folder / f"{module}.py", *sorted((self.folder / module).rglob("*.py"))]
        return [
            file
            for file in files
            if file.is_file()
            and not any(it[0] == "." for it in file.relative_to(self.folder).parts)
        ]


def _module(document: dict[str, object]) -> str:
    match document:
        case {"tool": {"plugpen": {"module": str(name), **rest}}} if (
            name.isidentifier() and not rest
        ):
            return name
        case {"tool": {"plugpen": table}} if table:
            raise BuildError(
                "pyproject.toml: [tool.plugpen] takes only `module`, the name of a module or "
                'package beside that file, as in module = "plugin"'
            )
    return "plugin"


def _dependencies(document: dict[str, object]) -> list[str]:
    project = document.get("project", {})
    listed = project.get("dependencies", []) if isinstance(project, dict) else None
    if isinstance(listed, list) and all(isinstance(it, str) for it in listed):
        return listed
    raise BuildError(
        'pyproject.toml: [project] `dependencies` must be a list, as in ["idna==3.10"]'
    )


def _imported_names(file: Path) -> set[str]:
    statements = _IMPORT.findall(file.read_bytes().removeprefix(b"\xef\xbb\xbf"))
    listed = b",".join(package or modules for package, modules in statements)
    return {name.decode() for name in re.findall(rb"(?:^|,)\s*(\w+)", listed)}

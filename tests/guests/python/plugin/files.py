"""File arguments, granted folders, storage and the package."""

from pathlib import Path

from plugpen_sdk import (
    ReadFile,
    ReadFolder,
    ReadWriteFile,
    WriteFile,
    WriteFolder,
    package_dir,
    storage_dir,
    tool,
)


@tool
def copy(source: ReadFile, target: WriteFile | None) -> str:
    """Copy a file, by default onto itself."""
    text = source.read_text()
    (target or source).write_text(text)
    return text


@tool
def shout(file: ReadWriteFile) -> None:
    """Put a file in capitals."""
    file.write_text(file.read_text().upper())


@tool
def index(folder: ReadFolder, output: WriteFolder | None) -> None:
    """List a folder's text files in index.txt, by default in that folder."""
    names = sorted(str(file.relative_to(folder)) for file in folder.rglob("*.txt"))
    ((output or folder) / "index.txt").write_text(" ".join(names))


@tool
def append(path: str) -> str:
    """Add a mark to a file that no argument grants."""
    try:
        with open(path, "a") as file:
            file.write("!")
    except PermissionError:
        return "caught"
    return Path(path).read_text()


@tool
def count_calls() -> int:
    """Count the calls so far."""
    with (storage_dir() / "calls").open("ab") as calls:
        calls.write(b".")
    return (storage_dir() / "calls").stat().st_size


@tool
def read_package() -> str:
    """Read the package's project file, found in both ways."""
    file = package_dir() / "kimi.plugin.json"
    assert file == Path(__file__).parent.parent / "kimi.plugin.json"
    return file.read_text()

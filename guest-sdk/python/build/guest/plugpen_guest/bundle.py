"""Keeps every module's source in memory, so that an import during a call works.

The folders that a build imports from do not exist in a call. A page that is never touched costs
a call nothing, so the archive is free until it is used.
"""

import linecache
import mimetypes
import re
import sys
import zipfile
import zoneinfo
from collections.abc import Iterator, Sequence
from importlib.abc import InspectLoader
from importlib.machinery import ModuleSpec, PathFinder
from importlib.metadata import DistributionFinder, PathDistribution
from importlib.resources.abc import Traversable, TraversableResources
from importlib.util import decode_source
from io import BytesIO
from pathlib import Path
from types import CodeType, ModuleType

from plugpen_sdk._host import PACKAGE_FOLDER

# Large parts of the standard library that need a screen, a terminal, a process or native code.
_LEFT_OUT = {
    *("_pyrepl", "curses", "ensurepip", "idlelib", "pydoc_data", "site-packages"),
    *("tkinter", "turtle", "turtledemo", "venv"),
}


class Bundle(DistributionFinder):
    def __init__(self, scratch: Path, project: Path, standard: Path, installed: Path) -> None:
        self._roots = [PACKAGE_FOLDER, str(standard), str(installed)]
        # Written to a file, since a growing buffer would leave its old copies in the snapshot.
        with zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive:
            for file, path in _contents(project, standard, installed):
                archive.writestr(zipfile.ZipInfo(path[1:]), file.read_bytes(), archive.compression)
        self._archive = zipfile.ZipFile(BytesIO(scratch.read_bytes()))
        self._files = {f"/{name}" for name in self._archive.namelist()}
        parents = {file.rpartition("/")[0] for file in self._files}
        self._folders = parents | {str(above) for it in parents for above in Path(it).parents}

    def install(self) -> None:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def close_off_files(self) -> None:
        """In a call, a search of the build's or the system's folders would show up as refused reads."""
        sys.meta_path.remove(PathFinder)
        sys.path.clear()
        sys.path_importer_cache.clear()
        zoneinfo.reset_tzpath([])
        mimetypes.knownfiles = []
        linecache.clearcache()
        linecache.updatecache = lambda filename, module_globals=None: []

    def find_spec(
        self, fullname: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        stems = [f"{folder}/{fullname.rpartition('.')[2]}" for folder in path or self._roots]
        for stem in stems:
            for file in (f"{stem}/__init__.py", f"{stem}.py"):
                if file in self._files:
                    spec = ModuleSpec(fullname, Loader(self._archive, file), origin=file)
                    spec.has_location = True
                    spec.submodule_search_locations = None if file == f"{stem}.py" else [stem]
                    return spec
        if portions := [stem for stem in stems if stem in self._folders]:
            namespace = ModuleSpec(fullname, None)
            namespace.submodule_search_locations = portions
            return namespace
        return None

    def find_distributions(
        self, context: DistributionFinder.Context | None = None
    ) -> Iterator[PathDistribution]:
        """For packages that look up a version or an entry point."""
        wanted = context and context.name and re.sub(r"[-_.]+", "_", context.name).lower()
        for folder in sorted(it for it in self._folders if it.endswith(".dist-info")):
            if not wanted or Path(folder).name.lower().startswith(f"{wanted}-"):
                yield PathDistribution(zipfile.Path(self._archive, f"{folder[1:]}/"))


class Loader(InspectLoader, TraversableResources):
    def __init__(self, archive: zipfile.ZipFile, file: str) -> None:
        self._archive = archive
        self._file = file
        self.shown_name = file.removeprefix(f"{PACKAGE_FOLDER}/")

    def source(self) -> bytes:
        return self._archive.read(self._file[1:])

    def is_in_project(self) -> bool:
        return self._file.startswith(PACKAGE_FOLDER)

    def get_source(self, fullname: str) -> str:
        return decode_source(self.source())

    def get_data(self, path: str) -> bytes:
        return zipfile.Path(self._archive, path[1:]).read_bytes()

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.source(), self.shown_name, "exec", dont_inherit=True)

    def get_resource_reader(self, fullname: str) -> TraversableResources:
        return self

    def files(self) -> Traversable:
        folder = self._file.rpartition("/")[0]
        return (
            Path(folder) if self.is_in_project() else zipfile.Path(self._archive, f"{folder[1:]}/")
        )


def _contents(project: Path, standard: Path, installed: Path) -> Iterator[tuple[Path, str]]:
    """Each file, and the path by which the guest knows it."""
    for file in sorted(project.rglob("*.py")):
        yield file, f"{PACKAGE_FOLDER}/{file.relative_to(project)}"
    loaded = {getattr(module, "__file__", None) for module in sys.modules.values()}
    for file in sorted(standard.rglob("*.py")):
        top = file.relative_to(standard).parts[0].removesuffix(".py")
        if top not in _LEFT_OUT and str(file) not in loaded:
            yield file, str(file)
    for file in sorted(installed.rglob("*")):
        if file.is_file():
            yield file, str(file)

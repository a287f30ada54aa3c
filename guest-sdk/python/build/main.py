"""Builds the Python plugin in the current folder: `python main.py OUTPUT.wasm`.

componentize-py runs `guest/plugpen_app.py` in the sandbox's own Python and takes a snapshot of its
memory. That run sees only the folder that is put together here, and no environment variable.
"""

import json
import shutil
import sys
from pathlib import Path

from componentize_py import componentize

import dependencies
from lazy_table import bind_on_first_use
from project import BuildError, Project
from wasm_binary import Binary, sized

BUILD_SCRIPTS = Path(__file__).absolute().parent
SDK = BUILD_SCRIPTS.parent

_INSTANCE_SECTION, _EXPORT_SECTION = 5, 11
_ONE_EMPTY_INSTANCE = b"\x01\x01\x00"


def build(project: Project, output: Path) -> None:
    work = project.folder / ".plugpen-build"
    stage, installed = work / "stage", work / "dependencies"
    _stage(project, stage)
    dependencies.install(project.dependencies, installed)
    component, unused_interfaces = _snapshot(stage, installed)
    for interface in unused_interfaces:
        _remove_export(component, f"plugpen:plugin/{interface}@0.1.0")
    bind_on_first_use(component)
    output.write_bytes(component.encode())
    shutil.rmtree(stage)


def _stage(project: Project, stage: Path) -> None:
    shutil.rmtree(stage, ignore_errors=True)
    caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(BUILD_SCRIPTS / "guest", stage, ignore=caches)
    shutil.copytree(SDK / "plugpen_sdk", stage / "plugpen_sdk", ignore=caches)
    for source in project.sources():
        copy = stage / "project" / source.relative_to(project.folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)
    (stage / "module.txt").write_text(project.module, "utf-8")


def _snapshot(stage: Path, installed: Path) -> tuple[Binary, list[str]]:
    """Returns the component, and the interfaces that it exports in vain."""
    component, report = stage / "component.wasm", stage / "report.json"
    try:
        componentize(
            wit_path=[SDK / "wit", BUILD_SCRIPTS / "wit"],
            worlds=["plugpen:python/guest"],
            features=[],
            all_features=False,
            world_module=None,
            python_path=[str(stage), str(installed)],
            module_worlds=[],
            app_name="plugpen_app",
            output_path=component,
            stub_wasi=False,
            import_interface_names=[],
            export_interface_names=[],
            full_names=False,
            intersect_world=None,
        )
    except AssertionError as error:
        problem = json.loads(report.read_bytes()).get("problem") if report.exists() else None
        raise BuildError(problem or f"componentize-py failed: {error}") from None
    return Binary(component.read_bytes()), json.loads(report.read_bytes())["unused"]


def _remove_export(component: Binary, name: str) -> None:
    """What a plugin offers is known only once it has run, and a second build would take seconds."""
    exports = (section for section in component.sections if section.id == _EXPORT_SECTION)
    (section,) = (it for it in exports if it.count() == 1 and sized(name.encode()) in it.data)
    # An export takes an index, which later sections count on.
    section.id, section.data = _INSTANCE_SECTION, _ONE_EMPTY_INSTANCE


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit("usage: main.py OUTPUT.wasm")
    try:
        build(Project.load(Path.cwd()), Path(sys.argv[1]))
    except (BuildError, OSError) as error:
        sys.exit(str(error).rstrip())


if __name__ == "__main__":
    main()

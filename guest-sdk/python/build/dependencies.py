"""Installs a project's dependencies, which must be pure Python."""

import shutil
import subprocess
import sys
from pathlib import Path

from project import BuildError

GUEST_PYTHON = "3.14"

_PURE_ONLY = (
    "A plugin's dependency must have a pure-Python wheel (py3-none-any), because a native extension "
    "cannot run in the sandbox. Check the name and version in pyproject.toml, or choose a "
    "pure-Python package."
)


def install(requirements: list[str], target: Path) -> None:
    """Make `target` hold these, unless it has since the last build."""
    stamp = target.with_suffix(".txt")
    wanted = "\n".join(requirements)
    if target.is_dir() and stamp.is_file() and stamp.read_text("utf-8") == wanted:
        return
    stamp.unlink(missing_ok=True)
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir(parents=True)
    if requirements:
        _run_pip(requirements, target)
    for pattern in ("*.so", "*.pyd", "*.dylib"):
        if native := next(target.rglob(pattern), None):
            raise BuildError(f"{native.relative_to(target)} is native code. {_PURE_ONLY}")
    # These hold paths of this machine.
    shutil.rmtree(target / "bin", ignore_errors=True)
    for origin in target.glob("*.dist-info/direct_url.json"):
        origin.unlink()
    stamp.write_text(wanted, "utf-8")


def _run_pip(requirements: list[str], target: Path) -> None:
    command = [
        *(sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"),
        *("--no-input", "--no-compile", "--target", str(target), "--only-binary", ":all:"),
        *("--platform", "any", "--implementation", "py", "--python-version", GUEST_PYTHON),
        *("--", *requirements),
    ]
    pip = subprocess.run(command, capture_output=True, text=True, check=False)
    if pip.returncode:
        raise BuildError(f"pip could not install the dependencies:\n{pip.stderr}{_PURE_ONLY}")

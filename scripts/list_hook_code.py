"""Rewrites runtime/cli/hook-code.txt: the functions that `plugpen hook` runs.

Usage, from the repository's root, with Valgrind installed and the guard example built:

    python3 scripts/list_hook_code.py target/release/plugpen
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

LIST = Path("runtime/cli/hook-code.txt")
# A pattern takes every instance of a generic function, so it can bring more than it is worth.
MAX_UNUSED_BYTES = 12_000


def pattern(symbol: str) -> str:
    """The symbol without the hashes that change from one build to the next."""
    stem = re.sub(r"(?<=17h)[0-9a-f]{16}E.*|\.(llvm\.)?\d+$", "", symbol)
    return re.sub(r"Cs[0-9A-Za-z]{10,11}_", "Cs*_", stem)


def function_sizes(binary: str) -> dict[str, int]:
    lines = subprocess.check_output(["nm", "--print-size", binary], text=True).splitlines()
    rows = (line.split() for line in lines)
    return {row[3]: int(row[1], 16) for row in rows if len(row) == 4 and row[2] in "tTwW"}


def functions_run(binary: str, scratch: str, tool: str) -> set[str]:
    event = {"session_id": "s", "cwd": scratch, "tool_name": tool, "tool_input": {"command": "ls"}}
    profile = Path(scratch, "profile")
    options = ["--demangle=no", "--compress-strings=no", f"--callgrind-out-file={profile}"]
    hook = [binary, "hook", "PreToolUse", "--agent", "claude"]
    # The first run makes the index, which later ones only read.
    for command in hook, ["valgrind", "--quiet", "--tool=callgrind", *options, *hook]:
        subprocess.run(command, input=json.dumps(event), text=True, check=True)
    return set(re.findall(r"^fn=([^'\n]+)", profile.read_text(), re.MULTILINE))


def main(binary: str) -> None:
    sizes = function_sizes(binary)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PLUGPEN_HOME"] = str(Path(scratch, "home"))
        install = [binary, "install", "plugins-examples/guard", "--allow", "--enable"]
        subprocess.run(install, check=True, stdout=subprocess.DEVNULL)
        unmatched, matched = (functions_run(binary, scratch, tool) for tool in ("Read", "Bash"))
    unused: Counter[str] = Counter()
    for symbol in sizes.keys() - unmatched - matched:
        unused[pattern(symbol)] += sizes[symbol]
    # What every hook runs comes first, so that it lies closest together.
    groups = (sorted(map(pattern, run & sizes.keys())) for run in (unmatched, matched))
    patterns = dict.fromkeys(name for group in groups for name in group)
    LIST.write_text("".join(f"{name}\n" for name in patterns if unused[name] <= MAX_UNUSED_BYTES))


if __name__ == "__main__":
    main(sys.argv[1])

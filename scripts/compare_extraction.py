"""Prints how many of MarkItDown's words the example `extract` finds in each document, and how fast.

Usage: compare_extraction.py FOLDER, with `extract` installed and on, `plugpen` on PATH, and the
programs of scripts/markitdown.txt beside this Python. Of a web page, only the words that
trafilatura takes for its main content count.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import time
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

# Links' targets, comments, and what MarkItDown writes for a glyph, a cell or a header that it lacks.
MARKUP = re.compile(
    r"\]\([^)\s]*(?: \"[^\"]*\")?\)|<!--.*?-->|<br>|</?(?:su[bp]|del|s)>|\(cid:\d+\)|\bNa[NT]\b|Unnamed: \d+|\\n",
    re.DOTALL,
)
# Each Chinese character counts as a word.
WORD = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+")


def words(text: str) -> list[str]:
    plain = MARKUP.sub(" ", unicodedata.normalize("NFKC", text))
    return WORD.findall(plain.lower())


def timed(*command: str | Path, folder: Path, page: bytes = b"") -> tuple[str, float]:
    began = time.perf_counter()
    ended = subprocess.run(command, cwd=folder, input=page, capture_output=True, check=True)
    return ended.stdout.decode(), time.perf_counter() - began


def compare(original: Path, folder: Path) -> tuple[float, float, float]:
    """The share found as whole words and with spaces ignored, and how many times faster it was."""
    document, peers = Path(shutil.copy(original, folder)), Path(sys.executable).parent
    theirs, their_time = timed(peers / "markitdown", document, folder=folder)
    wanted = Counter(words(theirs))
    if document.suffix == ".html":
        main_content, _ = timed(
            peers / "trafilatura", "--no-comments", folder=folder, page=document.read_bytes()
        )
        wanted &= Counter(words(main_content))
    arguments = json.dumps({"file": document.name, "output": "out"})
    _, our_time = timed("plugpen", "call", "extract", "extract", arguments, folder=folder)
    found = words((folder / "out/document.md").read_text("utf-8"))
    # MarkItDown joins some words and splits others.
    missing, joined = wanted - Counter(found), "".join(found)
    unspaced = sum(max(0, wanted[word] - joined.count(word)) for word in missing)
    total = wanted.total()
    return 1 - missing.total() / total, 1 - unspaced / total, their_time / our_time


def show(label: str, whole: float, unspaced: float, speed: float) -> None:
    print(f"{label:40} {whole:7.1%} {unspaced:7.1%} {speed:6.1f}x", flush=True)


def main() -> None:
    by_format = defaultdict(list)
    for document in sorted(Path(sys.argv[1]).iterdir()):
        with tempfile.TemporaryDirectory() as folder:
            figures = compare(document, Path(folder))
        by_format[document.suffix].append(figures)
        show(document.name, *figures)
    for suffix, rows in sorted(by_format.items()):
        show(f"The mean of {len(rows)} {suffix}", *map(mean, zip(*rows, strict=True)))


if __name__ == "__main__":
    main()

"""Checks that each code block of a Markdown file is a verbatim excerpt of a source file.

    excerpts.py PAGE...

Run from the project's root. The line before a block names its file: <!-- from: examples/x.cpp -->
"""

import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path

NEEDS_ORIGIN = {"c", "cpp", "c++", "cuda", "java", "py", "python"}
BLOCK = re.compile(
    r"^(?: *<!-- from: (?P<origin>\S+) -->\n)? *```(?P<language>\S*)\n(?P<code>.*?)^ *```$",
    re.MULTILINE | re.DOTALL,
)


def is_excerpt(code: str, source: str) -> bool:
    wanted = textwrap.dedent(code).splitlines()
    lines = source.splitlines()
    return bool(wanted) and any(
        textwrap.dedent("\n".join(lines[start:][:len(wanted)]) + "\n").splitlines() == wanted
        for start, line in enumerate(lines)
        if line.strip() == wanted[0].strip()
    )


def problems(page: Path) -> Iterator[str]:
    text = page.read_text(encoding="utf-8")
    for block in BLOCK.finditer(text):
        line = text.count("\n", 0, block.start()) + 1
        origin = block["origin"]
        if origin is None:
            if block["language"].lower() in NEEDS_ORIGIN:
                yield f"{page}:{line}: the block needs <!-- from: FILE --> on the line before it"
        elif not Path(origin).is_file():
            yield f"{page}:{line}: there is no {origin}"
        elif not is_excerpt(block["code"], Path(origin).read_text(encoding="utf-8")):
            yield f"{page}:{line}: the block is not an excerpt of {origin}"


def main() -> int:
    found = [problem for page in sys.argv[1:] for problem in problems(Path(page))]
    for problem in found:
        print(problem)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())

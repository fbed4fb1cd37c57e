#!/usr/bin/env python3
"""usage: embed_headers.py INCLUDE_FOLDER FIRST_HEADER OUTPUT DEPFILE

Writes a header, and each of ours that it includes, as initializers of names and texts.
"""

import re
import sys
from pathlib import Path


def reached(folder: Path, first: str) -> dict[str, str]:
    texts: dict[str, str] = {}
    names = [first]
    while names:
        name = names.pop()
        if name not in texts:
            texts[name] = (folder / name).read_text(encoding="utf-8")
            names += re.findall(r"^#\s*include <(plugpu/.+?)>", texts[name], re.MULTILINE)
    return texts


def main(folder: str, first: str, output: str, depfile: str) -> None:
    texts = reached(Path(folder), first)
    rows = (f'{{"{name}", R"header({text})header"}},\n' for name, text in sorted(texts.items()))
    Path(output).write_text("".join(rows), encoding="utf-8")
    paths = (f"{folder}/{name}".replace(" ", "\\ ") for name in texts)
    Path(depfile).write_text(f"{output}: {' '.join(paths)}\n", encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Checks that the C++ API and the reference page keep up with the C API.

    check_reference.py PROJECT_ROOT
"""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*|\"(?:[^\"\\\n]|\\.)*\"", re.DOTALL)
EXPORTED = re.compile(r"^PLUGPU_API\b[^;(]*?\b(plugpu_\w+)\(", re.MULTILINE)
NAME = re.compile(r"\bplugpu_\w+")


def code_of(files: Iterable[Path]) -> str:
    return "\n".join(COMMENT.sub("", file.read_text(encoding="utf-8")) for file in files)


def main() -> int:
    root = Path(sys.argv[1])
    headers = root / "core/include/plugpu"
    c_api = code_of([*headers.glob("c/*.h"), *headers.glob("abi/*.h")])
    exported = set(EXPORTED.findall(c_api))
    wrapped = set(NAME.findall(code_of([*headers.glob("*.hpp"), *headers.glob("detail/*.hpp")])))

    def names_in(page: str) -> set[str]:
        return set(NAME.findall((root / "docs" / page).read_text(encoding="utf-8")))

    known = set(NAME.findall(c_api))
    problems = {
        "the C++ API uses every C function": exported - wrapped,
        "the reference names every C function": exported - names_in("reference.md"),
        "the reference names nothing that is gone": names_in("reference.md") - known,
        "the migration tables name nothing that is gone": names_in("migration.md") - known,
    }
    if "plugpu_copy" not in exported:
        print("Bail out! The declarations of the C API were not recognized.")
        return 1
    print(f"1..{len(problems)}")
    for number, (claim, names) in enumerate(problems.items(), start=1):
        print("not ok" if names else "ok", number, claim)
        for name in sorted(names):
            print("#", name)
    return 1 if any(problems.values()) else 0


if __name__ == "__main__":
    sys.exit(main())

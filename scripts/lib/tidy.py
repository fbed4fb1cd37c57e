"""Runs clang-tidy over C and C++ files, one translation unit for each Meson target.

    tidy.py BUILD FILE...

Run from the project's root. Most of clang-tidy's time goes on the standard and Catch2 headers, so
a target's files are joined and pay for those once. A unit that passed is remembered in the user's
cache folder, and is checked again when any file that it reads, its flags or the checks change.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path.cwd()
STANDARDS = {".c": "-std=c99", ".cpp": "-std=c++20"}
KEPT_FLAGS = ("-I", "-isystem", "-D", "-U", "-std=", "-m", "-pthread", "-fopenmp")
FLAGS_WITH_VALUE = ("-isystem", "-include")

# The analyzer follows paths, and each assertion of a test doubles them.
ANALYZED = ("core", "plugins", "tools/probe")
ANALYZER_BUDGET = ["-Xclang", "-analyzer-config", "-Xclang", "max-nodes=3000"]

# These define a vendor's functions, with our own names for the parameters.
STAND_INS = Path("tests/stand_ins")

COMMAND = "tools/plugpu/plugpu"
# Stands for a header that `plugpu compile --embed kernels` would write.
EMPTY_BUNDLE = "static const unsigned char kernels[1] = {0};\n"

PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "plugpu-tidy"


@dataclass
class Unit:
    sources: list[Path]
    flags: list[str]
    # None for a file that the build leaves out, such as a program that a test compiles itself.
    object_file: str | None = None


def portable_flags(command: str) -> list[str]:
    """Drops what only the build's own compiler understands."""
    words = shlex.split(command)
    return [
        word
        for before, word in zip(words, words[1:])
        if word.startswith(KEPT_FLAGS) or word in FLAGS_WITH_VALUE or before in FLAGS_WITH_VALUE
    ]


def sources_of(build: Path, file: str) -> list[Path]:
    path = (build / file).resolve()
    if not re.search(r"-unity\d+$", path.stem):
        return [path]
    names = re.findall(r'#include ?[<"](.*)[>"]', path.read_text(encoding="utf-8"))
    return [(build / name).resolve() for name in names]


def units_of(build: Path, files: list[Path]) -> list[Unit]:
    """Puts each source in one unit. Headers are checked through the sources that use them."""
    database = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
    left = {file for file in files if file.suffix in STANDARDS}
    units: dict[tuple[Path, str], Unit] = {}
    for entry in database:
        for source in sources_of(build, entry["file"]):
            if source in left:
                left.remove(source)
                target = (Path(entry["output"]).parent, source.suffix)
                fresh = Unit([], portable_flags(entry["command"]), entry["output"])
                units.setdefault(target, fresh).sources.append(source)
    includes = [f"-I{ROOT / folder}" for folder in ("core/include", "core/src", "tests")]
    strays = [Unit([source], [STANDARDS[source.suffix], *includes]) for source in sorted(left)]
    return [*units.values(), *strays]


def make_generated_headers(build: Path, units: list[Unit]) -> None:
    objects = [unit.object_file for unit in units if unit.object_file]
    if not objects:
        return
    ninja = ["ninja", "-C", str(build)]
    inputs = subprocess.check_output([*ninja, "-t", "query", *objects], text=True)
    headers = []
    for header in sorted(set(re.findall(r"^ +\|\|? (.*\.(?:h|hpp|inc))$", inputs, re.MULTILINE))):
        needed = subprocess.check_output([*ninja, "-t", "query", header], text=True)
        if COMMAND not in needed.split():
            headers.append(header)
        elif not (build / header).exists():
            # The real one would take a whole build of the library, the plugins and the command.
            (build / header).write_text(EMPTY_BUNDLE)
            os.utime(build / header, (0, 0))  # So that Ninja replaces it.
    if headers:
        subprocess.run([*ninja, *headers], check=True, stdout=subprocess.DEVNULL)


def stamp_of(build: Path, unit: Unit, joined: str) -> Path | None:
    """The file that says that exactly this input passed, or None if the input cannot be listed."""
    listing = ["clang-16", "-M", "-MT", "unit", "-w", *unit.flags, joined]
    result = subprocess.run(listing, cwd=build, capture_output=True, text=True)
    if result.returncode != 0:
        return None
    _target, _joined, *inputs = shlex.split(result.stdout.replace("\\\n", " "))
    # Where the tree lies shows in the include paths, whose effect is the list of inputs.
    flags = " ".join(flag for flag in unit.flags if flag.startswith(("-D", "-U", "-m", "-std")))
    digest = hashlib.sha256(flags.replace(str(build), "").replace(str(ROOT), "").encode())
    for file in [__file__, str(ROOT / ".clang-tidy"), *inputs]:
        digest.update((build / file).read_bytes())
    return PASSED / digest.hexdigest()


def check(build: Path, unit: Unit) -> bool:
    first = unit.sources[0].relative_to(ROOT)
    # The analyzer looks into included sources only under a main file of this name.
    with tempfile.NamedTemporaryFile(
        "w", dir=build, prefix="UnifiedSource-", suffix=first.suffix, encoding="utf-8"
    ) as joined:
        for source in unit.sources:
            joined.write(f'#include "{source}"  // NOLINT(bugprone-suspicious-include)\n')
        joined.flush()
        stamp = stamp_of(build, unit, joined.name)
        if stamp and stamp.exists():
            return True
        command = ["clang-tidy-16", "--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
        left_out = [] if any(map(first.is_relative_to, ANALYZED)) else ["-clang-analyzer-*"]
        if first.is_relative_to(STAND_INS):
            left_out.append("-readability-inconsistent-declaration-parameter-name")
        command.append(f"--checks={','.join(left_out)}")
        command += [joined.name, "--", "-w", *ANALYZER_BUDGET, *unit.flags]
        result = subprocess.run(command, cwd=build, capture_output=True, text=True)
    missing = re.search(r"error: ('.*') file not found", result.stdout)
    if missing and unit.object_file is None:
        print(f"{first} is not checked: this build has no {missing[1]}", flush=True)
        return True
    if result.returncode != 0:
        print(result.stdout or result.stderr, end="", flush=True)
    elif stamp:
        PASSED.mkdir(parents=True, exist_ok=True)
        stamp.touch()
    return result.returncode == 0


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    units = units_of(build, [Path(file).resolve() for file in sys.argv[2:]])
    make_generated_headers(build, units)
    # The largest go first, so that none is left to run alone at the end.
    units.sort(key=lambda unit: -sum(source.stat().st_size for source in unit.sources))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = list(pool.map(lambda unit: check(build, unit), units))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())

"""Describes the ABI that a folder of C headers declares, as facts by name.

The compiler gives the layouts and the values. The parser only finds the names, and refuses a
declaration that it does not understand, so that none can go unrecorded.
"""

import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

Facts = dict[str, str]

# How the headers are spelled, and what every release changes.
NOT_ABI = re.compile(r"PLUGPU_(\w+_H|API|BEGIN_C|END_C|VERSION(_MINOR|_PATCH)?|ABI_MINOR)")
BUILT_IN_TYPES = {"char", "const", "double", "float", "int", "size_t", "struct", "void"}
NAME = r"[A-Za-z_]\w*"


class HeaderError(Exception):
    """The headers break a rule that holds whatever was recorded."""


def compile_c(source: str, include: Path, *options: str | Path) -> str:
    compiler = shlex.split(os.environ.get("CC", "cc"))
    result = subprocess.run(
        [*compiler, "-std=c99", "-I", include, "-xc", "-", *options],
        input=source, text=True, capture_output=True,
    )
    if result.returncode != 0:
        raise HeaderError(result.stderr)
    return result.stdout


def own_lines(preprocessed: str, include: Path) -> Iterator[str]:
    ours = False
    for line in preprocessed.splitlines():
        if marker := re.match(r'# \d+ "(.*)"', line):
            ours = Path(marker[1]).is_relative_to(include)
        elif ours:
            yield line


def declarations(code: str) -> list[str]:
    """Splits at each semicolon outside braces."""
    return [" ".join(each.split()) for each in re.findall(r"((?:[^;{]|\{[^}]*\})+);", code)]


def declared_name(declaration: str) -> str:
    for pattern in (rf"^[^(]*\(\*({NAME})\)", rf"({NAME}) ?\(", rf"({NAME}) ?(?:\[.*\])?$"):
        if found := re.search(pattern, declaration):
            return found[1]
    raise HeaderError(f"cannot read `{declaration}`")


def type_of(declaration: str, types: set[str]) -> str:
    """The declaration without its own name and those of its parameters."""
    def kept(word: re.Match[str]) -> str:
        is_type = word[0] in types or re.fullmatch(r"u?int(\d+|ptr)_t|(un)?signed|long", word[0])
        return word[0] if is_type or word[0].isupper() else ""
    return " ".join(re.sub(NAME, kept, declaration).split()).replace(" ,", ",").replace(" )", ")")


class Survey:
    """Collects what the text of the headers tells, and writes a program that prints the rest."""

    def __init__(self) -> None:
        self.facts: Facts = {}
        self.program: list[str] = []
        self.types = set(BUILT_IN_TYPES)

    def measure(self, name: str, form: str, *values: str) -> None:
        self.facts[name] = ""
        arguments = "".join(f", (long long)({value})" for value in values)
        self.program.append(f'printf("{name}: {form}\\n"{arguments});')

    def add_struct(self, name: str, body: str) -> None:
        self.types.add(name)
        self.measure(f"struct {name}", "size %lld", f"sizeof({name})")
        for field in declarations(body):
            member = declared_name(field)
            self.measure(
                f"field {name}.{member}", f"offset %lld, size %lld, {type_of(field, self.types)}",
                f"offsetof({name}, {member})", f"sizeof((({name}*)0)->{member})",
            )

    def add(self, declaration: str) -> None:
        if struct := re.fullmatch(rf"typedef struct ({NAME}) \{{(.*)\}} \1", declaration):
            self.add_struct(struct[1], struct[2])
        elif enum := re.fullmatch(r"enum \{(.*)\}", declaration):
            for constant in re.findall(rf"(?:^|,) ?({NAME})", enum[1]):
                self.measure(f"constant {constant}", "%lld", constant)
        elif opaque := re.fullmatch(rf"struct ({NAME})", declaration):
            self.types.add(opaque[1])
        elif "{" in declaration:
            raise HeaderError(f"cannot read `{declaration}`")
        elif declaration.startswith("typedef "):
            name = declared_name(declaration)
            self.types.update(re.findall(rf"struct ({NAME})", declaration))
            self.facts[f"type {name}"] = type_of(declaration, self.types)
            self.types.add(name)
        else:
            self.facts[f"function {declared_name(declaration)}"] = type_of(declaration, self.types)


def numbers_in(fact: str) -> list[int]:
    return [int(number) for number in re.findall(r"(?:offset|size) (\d+)", fact)]


def check_no_padding(facts: Facts) -> None:
    """A field that is appended could hide in padding, and leave the size of its record the same."""
    for struct in (name.removeprefix("struct ") for name in facts if name.startswith("struct ")):
        end = 0
        for field in (name for name in facts if name.startswith(f"field {struct}.")):
            offset, size = numbers_in(facts[field])
            if offset != end:
                raise HeaderError(f"implicit padding before {field}")
            end += size
        if numbers_in(facts[f"struct {struct}"]) != [end]:
            raise HeaderError(f"implicit padding at the end of struct {struct}")


def describe(include: Path) -> Facts:
    headers = sorted(path.relative_to(include) for path in include.rglob("*.h"))
    prologue = "".join(f"#include <{header}>\n" for header in headers)
    preprocessed = compile_c(prologue, include, "-E", "-dD", "-D__attribute__(ignored)=")
    lines = list(own_lines(preprocessed, include))
    survey = Survey()
    for line in lines:
        if (macro := re.match(rf"#define ({NAME})(.*)", line)) and not NOT_ABI.fullmatch(macro[1]):
            survey.facts[f"macro {macro[1]}"] = macro[2].strip()
    for declaration in declarations(" ".join(line for line in lines if not line.startswith("#"))):
        survey.add(declaration)
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder) / "measure"
        body = "\n".join(survey.program)
        source = f"{prologue}#include <stdio.h>\nint main(void) {{\n{body}\n}}\n"
        compile_c(source, include, "-o", program)
        facts = survey.facts | parse(subprocess.check_output([program], text=True))
    check_no_padding(facts)
    return facts


def parse(text: str) -> Facts:
    rows = (line.partition(": ") for line in text.splitlines() if not line.startswith("#"))
    return {name: fact for name, _, fact in rows}


def compare(recorded: Facts, present: Facts) -> tuple[list[str], list[str]]:
    """The differences that break existing binaries, and those that only add."""
    breaks = [f"{name} is gone" for name in recorded if name not in present]
    additions = [f"{name} is new" for name in present if name not in recorded]
    for name, old in recorded.items():
        new = present.get(name, old)
        if new != old:
            is_sized = f"field {name.removeprefix('struct ')}.struct_size" in recorded
            grew = is_sized and numbers_in(new) > numbers_in(old)
            (additions if grew else breaks).append(f"{name} was `{old}` and is `{new}`")
    return breaks, additions

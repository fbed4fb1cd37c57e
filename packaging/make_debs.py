"""Splits an installed tree into Debian packages.

    make_debs.py PREFIX OUTPUT

PREFIX is the tree's prefix, which becomes /usr. The maintainer is the user that git is set up for.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

ABOUT = (
    " plugpu gives a program the devices, streams, memory and random numbers of\n"
    " several vendors through one C or C++ API, from plugins found at run time."
)
# The vendor's libraries are opened at run time, so dpkg-shlibdeps cannot see them.
PLUGIN_FIELDS = {
    "cpu": {"Suggests": "g++ | clang"},
    "cuda": {"Suggests": "libcuda1"},
    "hip": {"Suggests": "libamdhip64-7 | libamdhip64-6 | libamdhip64-5"},
    "opencl": {"Recommends": "libopencl1", "Suggests": "opencl-icd, libclblast1"},
    "fake": {"Section": "devel"},
}


@dataclass(frozen=True)
class Package:
    name: str
    summary: str = field(compare=False)
    fields: dict[str, str] = field(compare=False)


def output_of(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.check_output(command, cwd=cwd, text=True).strip()


def maintainer() -> str:
    try:
        name, address = (output_of("git", "config", key) for key in ("user.name", "user.email"))
    except subprocess.CalledProcessError:
        sys.exit("A package names its maintainer. Set user.name and user.email with git config.")
    return f"{name} <{address}>"


def version_of(prefix: Path) -> str:
    for description in prefix.rglob("plugpu.pc"):
        return str(re.findall(r"^Version: (.*)$", description.read_text(), re.MULTILINE)[0])
    sys.exit(f"{prefix} holds no installed plugpu.")


def package_for(file: Path, version: str) -> Package:
    runtime = f"libplugpu{version.split('.')[0]}"
    needs_runtime = f"{runtime} (= {version})"
    if plugin := re.fullmatch(r"plugpu-(\w+)\.so", file.name):
        backend = plugin[1]
        summary = f"{backend} backend for plugpu"
        return Package(f"plugpu-plugin-{backend}", summary, PLUGIN_FIELDS.get(backend, {}))
    if file.name.startswith("libplugpu.so.") or file.name == "plugpu-probe":
        fields = {
            "Depends": f"plugpu-plugin-cpu (>= {version})",
            "Recommends": "plugpu-plugin-cuda, plugpu-plugin-hip, plugpu-plugin-opencl",
        }
        return Package(runtime, "device layer with pluggable backends", fields)
    if file.parts[0] in ("bin", "share"):
        fields = {"Section": "utils", "Depends": needs_runtime}
        return Package("plugpu", "command that lists, checks and times devices", fields)
    fields = {"Section": "libdevel", "Depends": needs_runtime}
    return Package("libplugpu-dev", "headers and build files for plugpu", fields)


def system_dependencies(tree: Path, prefix: Path) -> str:
    binaries = [
        file
        for file in tree.rglob("*")
        if file.is_file() and not file.is_symlink() and file.read_bytes().startswith(b"\x7fELF")
    ]
    if not binaries:
        return ""
    # dpkg-shlibdeps insists on a source package around it.
    (tree.parent / "debian").mkdir(exist_ok=True)
    (tree.parent / "debian/control").touch()
    libraries = next(prefix.rglob("libplugpu.so")).parent
    found = output_of(
        "dpkg-shlibdeps", "-O", "--ignore-missing-info", "--warnings=0", f"-l{libraries}",
        *binaries, cwd=tree.parent,
    )
    return found.removeprefix("shlibs:Depends=")


def write_control(tree: Path, package: Package, shared: dict[str, str], prefix: Path) -> None:
    kibibytes = sum(-(-file.lstat().st_size // 1024) for file in tree.rglob("*"))
    (tree / "DEBIAN").mkdir()
    depends = (package.fields.get("Depends"), system_dependencies(tree, prefix))
    fields = {
        "Package": package.name,
        **shared,
        **package.fields,
        "Installed-Size": str(kibibytes),
        "Depends": ", ".join(filter(None, depends)),
        "Description": f"{package.summary}\n{ABOUT}",
    }
    control = "".join(f"{key}: {value}\n" for key, value in fields.items() if value)
    (tree / "DEBIAN/control").write_text(control, encoding="utf-8")

    if soname := re.fullmatch(r"libplugpu(\d+)", package.name):
        shlibs = f"libplugpu {soname[1]} {package.name} (>= {shared['Version']})\n"
        (tree / "DEBIAN/shlibs").write_text(shlibs)
        (tree / "DEBIAN/triggers").write_text("activate-noawait ldconfig\n")


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    prefix, output = (Path(argument).resolve() for argument in sys.argv[1:])
    shared = {
        "Source": "plugpu",
        "Version": version_of(prefix),
        "Architecture": output_of("dpkg", "--print-architecture"),
        "Maintainer": maintainer(),
        "Section": "libs",
        "Priority": "optional",
    }
    contents: dict[Package, list[Path]] = defaultdict(list)
    for path in sorted(prefix.rglob("*")):
        if not path.is_dir():
            file = path.relative_to(prefix)
            contents[package_for(file, shared["Version"])].append(file)

    os.umask(0o022)
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work:
        for package, files in contents.items():
            tree = Path(work, package.name)
            for file in files:
                (tree / "usr" / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(prefix / file, tree / "usr" / file, follow_symlinks=False)
            write_control(tree, package, shared, prefix)
            subprocess.run(["dpkg-deb", "--root-owner-group", "--build", tree, output], check=True)


if __name__ == "__main__":
    main()

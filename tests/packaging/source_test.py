"""The two ways in that start from the sources, in a chain, so that the core is compiled once."""

import json
import os
import shutil
from pathlib import Path

import tap
from hosting import HERE, MAIN_JOB, PROJECT, Hosting

QUICK = ["-Dbuildtype=plain", "-Dunity_size=1000"]
CPU_ONLY = ["cuda=disabled", "hip=disabled", "opencl=disabled"]


def build_products(folder: str, names: list[str]) -> list[str]:
    at_top = Path(folder) == PROJECT
    return [
        name
        for name in names
        if name in (".git", ".mypy_cache", "__pycache__")
        or Path(folder, name, "meson-private").exists()
        or (at_top and name.startswith("build"))
    ]


class Sources(Hosting):
    def commit_all(self, folder: Path) -> None:
        for command in (["init"], ["add", "--all"], ["commit", "--message", "Snapshot"]):
            self.succeed("git", "-C", folder, *command)

    def unpacked_archive(self) -> Path:
        """`meson dist` takes a commit, so the working tree gets a repository of its own."""
        snapshot = self.scratch / "snapshot"
        shutil.copytree(PROJECT, snapshot, symlinks=True, ignore=build_products)
        self.commit_all(snapshot)
        options = [f"-D{option}" for option in ("tests=false", "benchmarks=false", *CPU_ONLY)]
        self.succeed("meson", "setup", "dist", snapshot, *options)
        self.succeed("meson", "dist", "-C", "dist", "--no-tests", "--formats=gztar")
        name = f"plugpu-{self.built('VERSION')}"
        self.succeed("tar", "--extract", "--file", f"dist/meson-dist/{name}.tar.gz")
        shutil.rmtree(snapshot)
        return self.scratch / name

    def test_the_source_archive_serves_as_a_subproject_from_a_git_url(self) -> None:
        self.require_programs("git")
        repository = self.unpacked_archive()
        self.commit_all(repository)

        host = shutil.copytree(HERE / "meson_host", self.scratch / "host")
        shutil.copy(MAIN_JOB, host)
        (host / "subprojects").mkdir()
        (host / "subprojects/plugpu.wrap").write_text(
            f"[wrap-git]\nurl = {repository.as_uri()}\nrevision = HEAD\n"
            "[provide]\ndependency_names = plugpu\n"
        )
        self.succeed("meson", "setup", "build", host, "--force-fallback-for=plugpu", *QUICK,
                     "-Dunity=on", *(f"-Dplugpu:{option}" for option in CPU_ONLY))

        targets = json.loads(self.succeed("meson", "introspect", "build", "--targets").stdout)
        subproject = host / "subprojects/plugpu"
        files = [Path(target["defined_in"]) for target in targets if target["subproject"]]
        parts = {file.relative_to(subproject).parts[0] for file in files}
        self.assertEqual(parts & {"core", "tests", "examples", "benchmarks"}, {"core"})

        self.succeed("ninja", "-C", "build", "agree")
        self.run_main_job("build/agree")

    def test_pip_installs_from_a_git_url_into_a_fresh_environment(self) -> None:
        if not os.environ.get("TEST_PIP"):
            self.skipTest("it builds everything again: set TEST_PIP=1")
        self.require_programs("git")
        self.succeed(self.built("PACKAGE_PYTHON"), "-m", "venv", "venv")
        repository = self.unpacked_archive()
        self.commit_all(repository)
        options = [*QUICK, "-Dunity_size=1000", *(f"-D{option}" for option in CPU_ONLY)]
        self.succeed("venv/bin/pip", "install", "numpy", f"git+{repository.as_uri()}",
                     *(f"--config-settings=setup-args={option}" for option in options))
        shutil.rmtree(repository)

        python = self.scratch / "venv/bin/python"
        self.assertIn("cpu:0", self.succeed("venv/bin/plugpu", "devices").stdout)
        examples = PROJECT / "examples/python"
        self.assertIn("0.6129", self.succeed(python, examples / "with_numpy.py").stdout)
        self.assertIn("[3. 3. 3. 3.]", self.succeed(python, examples / "first_kernel.py").stdout)

        prefix = self.succeed(python, "-c", "import plugpu; print(plugpu.prefix(), end='')").stdout
        self.succeed("cc", HERE / "cmake_c_host/version.c", f"-I{prefix}/include",
                     f"-L{prefix}/lib", "-lplugpu")


if __name__ == "__main__":
    tap.main(Sources)

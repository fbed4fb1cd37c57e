"""What the shared objects export, and binaries of other versions running with this core."""

import itertools
import re
import shutil
from pathlib import Path

import tap
from description import Facts, describe, parse

HERE = Path(__file__).resolve().parent
ENTRY = "plugpu_plugin_entry"
RELEASES = sorted((mark.parent.name.removeprefix("plugpu-")
                   for mark in HERE.glob("vendor/*/RELEASED")),
                  key=lambda version: [*map(int, version.split("."))])


def functions_in(facts: Facts) -> set[str]:
    return {name.split()[1] for name in facts if name.startswith("function ")} - {ENTRY}


class Exports(tap.Case):
    def versioned_exports(self, library: str) -> set[str]:
        self.require_programs("nm")
        rows = self.succeed("nm", "--dynamic", "--defined-only", library).stdout.splitlines()
        # A version's own name is listed too, as an absolute symbol.
        return {name for _, kind, name in map(str.split, rows) if kind != "A"}

    def exports(self, library: str) -> set[str]:
        return {name.partition("@")[0] for name in self.versioned_exports(library)}

    def imports(self, library: str) -> str:
        self.require_programs("nm")
        return self.succeed("nm", "--dynamic", "--undefined-only", library).stdout

    def test_the_core_exports_exactly_the_recorded_functions(self) -> None:
        recorded = functions_in(parse((HERE / "recorded.txt").read_text()))
        self.assertEqual(self.exports(self.built("CORE")), recorded)

    def test_each_function_has_the_symbol_version_of_the_release_that_added_it(self) -> None:
        nodes: dict[str, str] = {}
        copies = {int(copy.suffix[1:]): copy for copy in HERE.glob("vendor/plugpu-1.*")}
        for minor, copy in sorted(copies.items()):
            for function in functions_in(describe(copy)):
                nodes.setdefault(function, f"PLUGPU_1.{minor}" if minor > 0 else "PLUGPU_1")
        expected = {f"{function}@@{node}" for function, node in nodes.items()}
        self.assertEqual(self.versioned_exports(self.built("CORE")), expected)

    def test_nothing_shipped_makes_a_static_under_a_lock_that_a_fork_could_leave_held(self) -> None:
        for library in [self.built("CORE"), *self.built("PLUGINS").split(":")]:
            self.assertNotIn("__cxa_guard_acquire", self.imports(library), library)

    def test_the_core_has_no_static_that_exit_would_destroy_under_another_thread(self) -> None:
        # Compilers call these two. __cxa_thread_atexit_impl is for a handler that destroys nothing.
        self.assertNotRegex(self.imports(self.built("CORE")), r"__cxa_(thread_)?atexit\b")

    def test_each_plugin_exports_its_entry_alone(self) -> None:
        for plugin in self.built("PLUGINS").split(":"):
            self.assertEqual(self.exports(plugin), {ENTRY}, plugin)

    def test_no_plugin_links_the_core_or_a_vendor_library(self) -> None:
        self.require_programs("readelf")
        system = r"ld-|ld64|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|c\+\+(abi)?|[a-z]+san)\."
        for plugin in self.built("PLUGINS").split(":"):
            section = self.succeed("readelf", "--dynamic", plugin).stdout
            needed = re.findall(r"\(NEEDED\).*\[(.*)\]", section)
            self.assertTrue(needed, plugin)
            self.assertEqual([name for name in needed if not re.match(system, name)], [], plugin)


class OtherVersions(tap.Case):
    def program(self, release: str, language: str, headers: str) -> Path:
        return Path(self.built("OTHER_VERSIONS"), f"program-{release}-{language}-{headers}")

    def run_programs(self, release: str, headers: str, backend: str, **env: str | Path) -> None:
        for language in ("c", "cpp"):
            result = self.succeed(self.program(release, language, headers), backend, **env)
            self.assertEqual(result.stdout, f"{backend}:0 works\n")

    def run_plugin(self, backend: str) -> None:
        for release in RELEASES:
            shutil.copy(Path(self.built("OTHER_VERSIONS"), f"{backend}-{release}.so"),
                        self.scratch / f"plugpu-{backend}.so")
            self.run_programs("1.0", "frozen", backend, PLUGPU_PLUGIN_PATH=self.scratch)

    def resized(self, age: str) -> dict[str, str]:
        return {"PLUGPU_PLUGIN_PATH": self.built("OTHER_VERSIONS"), "PLUGPU_RESIZED_AGE": age}

    def test_programs_built_against_each_release_run(self) -> None:
        for release in RELEASES:
            self.run_programs(release, "frozen", "cpu")

    def test_their_sources_work_with_the_present_headers(self) -> None:
        for release in RELEASES:
            self.run_programs(release, "present", "cpu")

    def test_the_c_program_of_a_later_release_calls_each_function_that_it_added(self) -> None:
        for earlier, release in itertools.pairwise(RELEASES):
            before, after = (functions_in(describe(HERE / f"vendor/plugpu-{version}"))
                             for version in (earlier, release))
            source = HERE / f"programs/version_{release.replace('.', '_')}.c"
            called = set(re.findall(r"(plugpu_\w+)\(", source.read_text()))
            self.assertEqual(after - before - called, set())

    def test_a_plugin_in_c_of_each_release_runs(self) -> None:
        self.run_plugin("minimal")

    def test_a_plugin_made_with_the_sdk_of_each_release_runs(self) -> None:
        self.run_plugin("acme")

    def test_older_and_shorter_tables_are_not_read_past_their_ends(self) -> None:
        self.run_programs("1.0", "frozen", "resized", **self.resized("older"))

    def test_newer_and_longer_tables_work_as_far_as_the_core_knows_them(self) -> None:
        self.run_programs("1.0", "frozen", "resized", **self.resized("newer"))

    def test_another_major_version_is_refused(self) -> None:
        result = self.attempt(self.program("1.0", "c", "frozen"), "resized",
                              **self.resized("next_major"))
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, r"(?i)(version|ABI) 2")


if __name__ == "__main__":
    tap.main(Exports, OtherVersions)

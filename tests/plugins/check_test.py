"""`plugpu check` passes the example plugins, and fails wrong ones for the right reason."""

import json
import shlex
import shutil
from pathlib import Path

import tap

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


class Examples(tap.Case):
    def test_the_minimal_plugin_builds_against_installed_headers_alone_and_passes(self) -> None:
        self.succeed(
            "meson", "install", "-C", self.built("BUILD_DIR"),
            "--no-rebuild", "--tags", "devel", "--destdir", self.scratch / "root",
        )
        # Not even the rest of the installed headers.
        [abi] = self.scratch.glob("root/**/plugpu/abi")
        shutil.copytree(abi, self.scratch / "include/plugpu/abi")
        shutil.copy(EXAMPLES / "minimal_plugin/minimal.c", self.scratch)
        folder = self.scratch / "plugins"
        folder.mkdir()
        self.succeed(
            *shlex.split(self.built("CC")), "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror",
            "-shared", "-fPIC", "-fvisibility=hidden", "-Wl,-z,defs", "-Iinclude", "minimal.c",
            "-o", folder / "plugpu-minimal.so",
        )
        self.succeed(self.built("COMMAND"), "check", "minimal", PLUGPU_PLUGIN_PATH=folder)

    def test_the_sdk_example_passes(self) -> None:
        self.succeed(self.built("COMMAND"), "check", self.built("ACME_PLUGIN"))

    def test_a_host_reaches_the_own_extension_of_the_sdk_example(self) -> None:
        folder = Path(self.built("ACME_PLUGIN")).parent
        result = self.succeed(self.built("METER"), PLUGPU_PLUGIN_PATH=folder)
        self.assertEqual(result.stdout, "4000 bytes copied\n")


class WrongOnPurpose(tap.Case):
    def assert_caught(self, fault: str, case: str, reason: str) -> None:
        """The case passes on the same plugin without the fault, so the fault is why it fails."""
        command = [self.built("COMMAND"), "check", self.built("WRONG_PLUGIN"), "--case", case]
        sound = json.loads(self.succeed(*command, "--json").stdout)
        self.assertEqual([each["result"] for each in sound["cases"]], ["passed"])
        result = self.attempt(*command, "--json", PLUGPU_WRONG_FAULT=fault)
        self.assertEqual(result.returncode, 1, result.stdout + result.stderr)
        [outcome] = json.loads(result.stdout)["cases"]
        self.assertEqual(outcome["result"], "failed")
        self.assertRegex(outcome["reason"], reason)

    def test_a_stream_that_does_not_wait_for_an_event_is_caught(self) -> None:
        self.assert_caught("no_stream_wait", "stream that waits for one really", "still held back")

    def test_an_event_that_does_not_make_the_host_wait_is_caught(self) -> None:
        self.assert_caught("no_event_wait", "one is done only after", "synchronizing an event")

    def test_a_current_device_that_threads_share_is_caught(self) -> None:
        self.assert_caught("shared_device", "each thread has its own", "another thread changed")

    def test_a_short_copy_is_caught(self) -> None:
        self.assert_caught("short_copy", "copies: within the device", r"byte \d+ of \d+ is 0x")

    def test_wrong_random_bits_are_caught(self) -> None:
        self.assert_caught("wrong_bits", "known answers of Philox", "not 0x6627e8d5")

    def test_a_random_offset_that_is_cut_to_32_bits_is_caught(self) -> None:
        self.assert_caught("narrow_offset", "offsets past 32 bits", r"element \d+ of \d+ is 0x")


if __name__ == "__main__":
    tap.main(Examples, WrongOnPurpose)

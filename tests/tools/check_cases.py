"""`plugpu check`: what it runs, how it isolates it, and what it reports."""

import shutil
import signal
import subprocess
import time
from pathlib import Path
from typing import Any

import tap
from command_case import FAILURE, HOSTILE_NAME, NO_DEVICE, USAGE, CommandCase

WITHOUT_STREAMS = ("--case", "devices: free memory")
WITH_STREAMS = ("--case", "streams: each new one")
LATER = ("--case", "options:")
NEEDS_TWO_DEVICES = ("--case", "each thread has its own")


class Reports(CommandCase):
    def test_check_counts_passes_and_explains_skips(self) -> None:
        report = self.document("check", "cpu", *WITHOUT_STREAMS, *NEEDS_TWO_DEVICES)
        self.assert_documented(report)
        self.assertEqual([report[key] for key in ("ok", "passed", "failed", "skipped")],
                         [True, 1, 0, 1])
        self.assertIn("two devices", report["cases"][1]["reason"])

    def test_check_writes_tap_with_a_plan(self) -> None:
        self.add_unruly_plugin("crash")
        chosen = (*WITHOUT_STREAMS, *NEEDS_TWO_DEVICES, *WITH_STREAMS)
        text = self.plugpu("check", "unruly", "--tap", *chosen, code=FAILURE).stdout
        self.assert_only_text(text)
        self.assertRegex(
            "\n".join(line for line in text.splitlines() if not line.startswith("#")),
            r"^1\.\.3\nok 1 - [^#\n]+\nok 2 - .+ # SKIP .+\nnot ok 3 - streams: .+$",
        )

    def test_check_fails_without_a_device(self) -> None:
        self.assertIn("no_plugin", self.attempt(self.command, "check", "nobody").stderr)
        for target in ("nobody", "cpu:1"):
            report = self.document("check", target, code=NO_DEVICE)
            self.assertFalse(report["ok"])
            self.assertIn(target.partition(":")[0], report["error"])
        self.assertRegex(self.plugpu("check", "hip", "--tap", code=NO_DEVICE).stdout, "^Bail out! ")

    def test_check_does_not_pass_if_nothing_ran(self) -> None:
        self.assertIn("nothing was checked",
                      self.plugpu("check", "cpu", *NEEDS_TWO_DEVICES, code=FAILURE).stderr)
        self.assertIn("no such", self.plugpu("check", "cpu", "-c", "no such", code=USAGE).stderr)

    def test_check_runs_on_the_chosen_device(self) -> None:
        self.env["PLUGPU_CPU_DEVICES"] = "3"
        for target in ([" CPU:2 "], ["cpu", "--device", "2"]):
            self.assertEqual(self.document("check", *target, *LATER)["device"], "cpu:2")

    def test_check_takes_gpu_for_any_vendor_and_never_for_the_cpu(self) -> None:
        self.assertIn("there is no GPU", self.document("check", "gpu", code=NO_DEVICE)["error"])
        self.env = {"PLUGPU_BACKENDS": "cpu,fake", "PLUGPU_FAKE_DEVICES": "2",
                    "PLUGPU_PLUGIN_PATH": self.built("FAKE_FOLDER")}
        for target, device in (("gpu", "fake:0"), ("GPU:1", "fake:1")):
            self.assertEqual(self.document("check", target, *LATER)["device"], device)

    def test_check_lists_and_chooses_cases_by_distinct_names(self) -> None:
        names = self.plugpu("check", "--list").stdout.splitlines()
        self.assertEqual(len(names), len(set(names)))
        chosen = self.plugpu("check", "--list", "--case", "fill:", "--skip", "large").stdout
        self.assertEqual(chosen.splitlines(),
                         [name for name in names if "fill:" in name and "large" not in name])


class Isolation(CommandCase):
    def failure_alone(self, habit: str, *options: str) -> Any:
        """The habit shows when a stream is made, so the cases before and after must pass."""
        self.add_unruly_plugin(habit)
        chosen = (*WITHOUT_STREAMS, *WITH_STREAMS, *LATER)
        cases = self.document("check", "unruly", *chosen, *options, code=FAILURE)["cases"]
        self.assertEqual([case["result"] for case in cases], ["passed", "failed", "passed"])
        return cases[1]

    def hanging_processes(self) -> list[str]:
        note = self.scratch / "processes"
        deadline = time.monotonic() + tap.COMMAND_DEADLINE_SECONDS
        while not (note.exists() and note.read_text().endswith("\n")):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)
        return note.read_text().split()

    def assert_nothing_is_left(self) -> None:
        left = [each for each in self.hanging_processes() if Path("/proc", each).exists()]
        self.assertEqual(left, [])

    def test_a_crash_fails_its_case_alone_and_shows_its_output(self) -> None:
        case = self.failure_alone("crash")
        self.assertIn("signal 9", case["reason"])
        self.assertIn("last words", case["output"])

    def test_a_plugin_that_exits_with_0_does_not_pass(self) -> None:
        self.assertIn("exited with code 0 before", self.failure_alone("exit")["reason"])

    def test_a_crash_at_exit_fails_a_case_that_had_passed(self) -> None:
        self.assertIn("after its work", self.failure_alone("crash_at_exit")["reason"])

    def test_a_hang_fails_its_case_alone_and_leaves_nothing_running(self) -> None:
        self.assertIn("still running after 5 s", self.failure_alone("hang", "-t", "5")["reason"])
        self.assert_nothing_is_left()

    def test_endless_output_meets_the_deadline_and_is_cut(self) -> None:
        self.assertLess(len(self.failure_alone("flood", "--timeout", "5")["output"]), 20000)

    def test_a_signal_ends_check_with_all_that_it_started(self) -> None:
        plugin = self.add_unruly_plugin("hang")
        self.env["TMPDIR"] = self.scratch
        with self.start("check", plugin, *WITH_STREAMS, stdout=subprocess.DEVNULL) as process:
            self.hanging_processes()
            process.terminate()
        self.assertEqual(process.returncode, -signal.SIGTERM)
        self.assert_nothing_is_left()
        self.assertEqual(list(self.scratch.glob("plugpu-check-*")), [])

    def test_a_driver_that_crashes_at_its_start_is_reported_once(self) -> None:
        self.add_unruly_plugin("crash_at_start")
        self.assertIn("signal 9", self.document("check", "unruly", code=NO_DEVICE)["error"])

    def test_a_peer_that_is_not_there_stops_the_check_before_any_case(self) -> None:
        report = self.document("check", "cpu", "--peer", "zz", code=NO_DEVICE)
        self.assertIn("zz", report["error"])
        self.assertEqual(report["cases"], [])

    def test_a_target_and_an_index_that_disagree_are_refused(self) -> None:
        self.assertIn("different", self.plugpu("check", "cpu:1", "-d", "0", code=USAGE).stderr)


class WithoutGates(CommandCase):
    def test_host_functions_that_run_at_once_are_legal_and_hang_nothing(self) -> None:
        self.add_unruly_plugin("calls_at_once")
        report = self.document("check", "unruly", "-c", "events:", "-c", "host functions:")
        self.assertTrue(any("at once" in case["reason"] for case in report["cases"]))

    def test_a_wait_that_does_nothing_is_caught_without_host_functions(self) -> None:
        self.add_unruly_plugin("bare_and_impatient")
        report = self.document("check", "unruly", "--case", "events:", code=FAILURE)
        self.assertTrue(any("after it had waited" in case["reason"] for case in report["cases"]))


class Files(CommandCase):
    def test_a_file_is_checked_whatever_shadows_or_hides_it(self) -> None:
        first = self.add_unruly_plugin()
        wanted = shutil.copy(first, first.with_name("plugpu-unruly-z.so"))
        self.env |= {"PLUGPU_BACKENDS": "hip", "PLUGPU_ALIAS": "unruly=cpu"}
        report = self.document("check", "plugins/../plugins/plugpu-unruly-z.so", *LATER)
        self.assertEqual(report["device"], "unruly:0")
        self.assertTrue(Path(report["plugin"]).samefile(wanted))

    def test_a_bare_file_name_is_a_file(self) -> None:
        shutil.copy(self.built("UNRULY_PLUGIN"), self.scratch / "libplugpu-unruly.so")
        self.assertTrue(self.document("check", "libplugpu-unruly.so", *LATER)["ok"])

    def test_a_rejected_file_is_explained_and_nothing_passes_in_its_place(self) -> None:
        (self.scratch / "plugpu-cpu.so").write_text("This is no library.\n" * 10)
        message = self.plugpu("check", "./plugpu-cpu.so", code=NO_DEVICE).stderr
        self.assertRegex(message, r"plugpu-cpu\.so was rejected: .*ELF.*\n.*Fix: ")

    def test_a_file_in_a_folder_that_anyone_can_write_to_is_refused(self) -> None:
        plugin = self.add_unruly_plugin()
        plugin.parent.chmod(0o777)
        self.assertIn("rejected", self.plugpu("check", plugin, code=NO_DEVICE).stderr)

    def test_a_missing_or_misnamed_file_is_explained(self) -> None:
        self.assertIn("No such file", self.plugpu("check", "plugpu-a.so", code=NO_DEVICE).stderr)
        shutil.copy(self.built("UNRULY_PLUGIN"), self.scratch / "unruly.so")
        self.assertIn("Rename it", self.plugpu("check", "unruly.so", code=NO_DEVICE).stderr)
        self.assertIn("is a folder", self.plugpu("check", "./", code=NO_DEVICE).stderr)

    def test_check_shows_hostile_names_and_output_as_text(self) -> None:
        plugin = self.add_unruly_plugin("crash", HOSTILE_NAME)
        shown = self.on_terminal("check", plugin, *WITH_STREAMS)
        self.assertIn(r"last words evil\x1b[2J\xc2\x9b2J\xff", shown)
        self.assert_only_text(shown)
        self.assert_only_text(self.on_terminal("check", plugin.with_name("plugpu-absent.so")))

"""The plugpu command, from the outside."""

import os
import re
import subprocess
from pathlib import Path

import check_cases
import compile_cases
import tap
from command_case import FAILURE, HOSTILE_NAME, NO_DEVICE, USAGE, CommandCase, by

COMMANDS = ("devices", "doctor", "check", "bench")
QUICK_BENCH = ("--size", "64KiB", "--time", "0.001")
COLOUR = r"\x1b\[[0-9;]+m"
PROGRESS = r"\[[#.]{20}\] \d+/\d+"


class Conduct(CommandCase):
    def test_each_help_has_examples_and_only_options_that_the_man_page_has(self) -> None:
        page = Path(self.built("MAN_PAGE")).read_text().replace("\\-", "-")
        for command in ("", "compile", *COMMANDS):
            text = self.plugpu(*command.split(), "--help").stdout
            self.assertIn(f"Examples:\n  plugpu {command}", text)
            self.assertLessEqual(max(map(len, text.splitlines())), 80)
            for option in re.findall(r"--[a-z]+", text):
                self.assertIn(option, page)

    def test_the_man_page_renders_without_a_warning(self) -> None:
        self.require_programs("groff")
        result = self.succeed("groff", "-man", "-ww", "-z", "-Tutf8", self.built("MAN_PAGE"))
        self.assertEqual(result.stderr, "")

    def test_the_version_is_the_projects(self) -> None:
        self.assertEqual(self.plugpu("--version").stdout, f"plugpu {self.built('VERSION')}\n")

    def test_a_wrong_command_line_exits_with_2_and_runs_nothing(self) -> None:
        for line in ("", "devise", "devices extra", "devices doctor", "doctor --jsno", "check",
                     "check cpu:x", "check cpu --json --tap", "check cpu -t 0", "check cpu -t nan",
                     "check cpu -j 0", "check cpu -d -1", "bench --size 0", "bench --size -1",
                     "bench --size lots"):
            result = self.plugpu(*line.split(), code=USAGE)
            self.assertEqual(result.stdout, "", line)
            self.assertRegex(result.stderr, "^plugpu: .")
        self.assert_only_text(self.on_terminal(HOSTILE_NAME))

    def test_a_failed_write_is_an_error(self) -> None:
        for line in ("--help", "--version", "devices", "doctor --json", "check cpu"):
            with open("/dev/full", "w") as full:
                process = self.start(*line.split(), stdout=full, stderr=subprocess.PIPE)
            self.assertIn(b"cannot write to standard output", process.communicate()[1])
            self.assertEqual(process.returncode, FAILURE)

    def test_a_reader_that_has_left_ends_the_command_quietly(self) -> None:
        reader, writer = os.pipe()
        os.close(reader)
        process = self.start("devices", stdout=writer, stderr=subprocess.PIPE)
        os.close(writer)
        self.assertEqual(process.communicate()[1], b"")
        self.assertEqual(process.returncode, FAILURE)

    def test_colour_and_progress_are_for_terminals_only(self) -> None:
        piped = self.plugpu("bench", "cpu", *QUICK_BENCH)
        self.assertNotIn("\x1b", piped.stdout)
        self.assertEqual(piped.stderr, "")
        shown = self.on_terminal("bench", "cpu", *QUICK_BENCH)
        self.assertRegex(shown, COLOUR)
        self.assertRegex(shown, PROGRESS)
        self.assertNotRegex(shown.rpartition("\r\x1b[K")[2], PROGRESS)

    def test_no_color_and_a_dumb_terminal_are_respected(self) -> None:
        self.env["NO_COLOR"] = "1"
        self.assertNotRegex(self.on_terminal("devices"), COLOUR)
        self.env |= {"NO_COLOR": "", "TERM": "dumb"}
        self.assertNotIn("\x1b", self.on_terminal("devices"))


class Devices(CommandCase):
    def test_devices_gives_the_promised_keys(self) -> None:
        self.env["PLUGPU_CPU_DEVICES"] = "2"
        listing = self.document("devices")
        self.assert_documented(listing)
        backends = by("name", listing["backends"])
        facts = {name: (row["available"], row["status"], bool(row["reason"]))
                 for name, row in backends.items()}
        disabled = (False, "disabled", True)
        self.assertEqual(facts, {"cpu": (True, "ok", False), "cuda": disabled, "hip": disabled,
                                 "opencl": disabled})
        self.assertEqual([device["id"] for device in listing["devices"]], ["cpu:0", "cpu:1"])
        for device in listing["devices"]:
            self.assertTrue(device["name"])
            self.assertTrue(0 < device["memory_free"] <= device["memory_total"])
            self.assertEqual((device["kind"], device["max_allocation"]), ("cpu", None))

    def test_devices_is_a_table_with_reasons(self) -> None:
        text = self.plugpu("devices").stdout
        self.assertRegex(text, r"^DEVICE +NAME .* FREE +TOTAL\ncpu:0 .* \d+\.\d [MGT]iB\n")
        self.assertRegex(text, r"\ncuda +disabled +0\n +.*PLUGPU_BACKENDS")

    def test_no_device_at_all_is_still_a_listing(self) -> None:
        self.env["PLUGPU_BACKENDS"] = "nobody"
        self.assertEqual(self.document("devices")["devices"], [])
        self.assertIn("no devices", self.plugpu("devices").stdout)

    def test_free_memory_that_needs_a_context_is_null(self) -> None:
        self.add_unruly_plugin()
        device = by("id", self.document("devices")["devices"])["unruly:0"]
        self.assertIsNone(device["memory_free"])
        self.assertGreater(device["memory_total"], 0)

    def test_a_failing_device_does_not_hide_the_next(self) -> None:
        self.add_unruly_plugin("first_device_fails")
        self.env["PLUGPU_CPU_DEVICES"] = "2"
        devices = by("id", self.document("devices")["devices"])
        self.assertIn("evil", devices["unruly:0"]["error"])
        self.assertIsNone(devices["unruly:1"]["error"])

    def test_a_crashing_driver_does_not_hide_other_backends(self) -> None:
        self.add_unruly_plugin("crash_at_start")
        listing = self.document("devices")
        self.assertFalse(by("name", listing["backends"])["unruly"]["available"])
        self.assertEqual([device["id"] for device in listing["devices"]], ["cpu:0"])

    def test_what_a_plugin_prints_stays_out_of_the_json(self) -> None:
        self.add_unruly_plugin("chatter")
        self.assertIn("unruly:0", by("id", self.document("devices")["devices"]))

    def test_a_plugins_words_stay_text(self) -> None:
        for habit in ("", "no_driver", "first_device_fails"):
            self.add_unruly_plugin(habit, HOSTILE_NAME)
            self.assertIn("evil", str(self.document("devices")))
            shown = self.on_terminal("devices")
            self.assertIn("evil", shown)
            self.assert_only_text(shown)


class Doctor(CommandCase):
    def test_doctor_has_a_row_for_each_entry_that_is_named_like_a_plugin(self) -> None:
        folder = self.add_unruly_plugin().parent
        (folder / "plugpu-cpu.so").write_text("This is no library.\n" * 10)
        (folder / "plugpu-cpu-folder.so").mkdir()
        (folder / "notes.txt").touch()
        report = self.document("doctor")
        self.assert_documented(report)
        rows = {Path(row["path"]).name: row for row in report["plugins"]
                if Path(row["path"]).parent == folder}
        self.assertEqual(set(rows), {"plugpu-unruly.so", "plugpu-cpu.so", "plugpu-cpu-folder.so"})
        self.assertEqual(rows["plugpu-unruly.so"]["verdict"], "loaded")
        bad = rows["plugpu-cpu.so"]
        self.assertEqual((bad["backend"], bad["verdict"]), ("cpu", "rejected"))
        self.assertTrue(bad["reason"] and bad["fix"])
        text = self.plugpu("doctor").stdout
        for part in (bad["path"], bad["reason"], bad["fix"], "PLUGPU_BACKENDS=cpu,unruly"):
            self.assertIn(part, text)

    def test_doctor_shows_hostile_file_names_as_text(self) -> None:
        folder = self.add_unruly_plugin("no_driver", HOSTILE_NAME + "é").parent
        (folder / f"plugpu-{HOSTILE_NAME}.so").touch()
        paths = [row["path"] for row in self.document("doctor")["plugins"]]
        self.assertTrue(any(path.endswith('-a\x1b[2J\x9b\ufffd"\n\u202ez.so') for path in paths))
        shown = self.on_terminal("doctor")
        self.assertIn(r'a\x1b[2J\xc2\x9b\xff"\x0a\xe2\x80\xaezé/plugpu-unruly.so', shown)
        self.assert_only_text(shown)


class Bench(CommandCase):
    def test_bench_measures_every_row_on_the_default_device(self) -> None:
        self.env |= {"PLUGPU_CPU_DEVICES": "2", "PLUGPU_DEVICE": "cpu:1"}
        report = self.document("bench", *QUICK_BENCH)
        self.assert_documented(report)
        self.assertEqual((report["device"], report["bytes"]), ("cpu:1", 65536))
        rows = by("id", report["measurements"])
        self.assertLess({"copy_host_to_device", "launch", "synchronize_idle", "random_normal"},
                        set(rows))
        for row in rows.values():
            self.assertTrue(0 < row["lowest"] <= row["median"] <= row["highest"], row)
            self.assertGreaterEqual(row["samples"], 3)

    def test_bench_never_takes_the_cpu_for_a_gpu(self) -> None:
        self.assertIn("cpu:0", self.plugpu("bench", "gpu", code=NO_DEVICE).stderr)

    def test_bench_explains_a_size_that_does_not_fit(self) -> None:
        result = self.plugpu("bench", "cpu", "--size", "1PiB", code=FAILURE)
        self.assertIn("allocate", result.stderr)

    def test_a_failed_measurement_has_no_figure_and_does_not_hide_the_rest(self) -> None:
        self.add_unruly_plugin("no_events")
        report = self.document("bench", "unruly", *QUICK_BENCH, code=FAILURE)
        rows = by("id", report["measurements"])
        self.assertIsNone(rows["record_event"]["median"])
        self.assertIn("evil", rows["record_event"]["error"])
        self.assertGreater(rows["fill"]["median"], 0)


if __name__ == "__main__":
    tap.main(
        Conduct, Devices, Doctor, Bench, compile_cases.Compile,
        check_cases.Reports, check_cases.Isolation, check_cases.WithoutGates, check_cases.Files,
    )

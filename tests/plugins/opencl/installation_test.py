"""What the command says about OpenCL installations that are missing or broken."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

import tap

POCL = Path("/etc/OpenCL/vendors/pocl.icd")


class Installations(tap.Case):
    def setUp(self) -> None:
        super().setUp()
        self.vendors = self.scratch / "vendors"
        self.vendors.mkdir()
        self.env: dict[str, str | Path] = {
            "PLUGPU_BACKENDS": "cpu,opencl", "OCL_ICD_VENDORS": self.vendors,
        }
        if "loader cannot be opened" in self.examine()[0]["reason"]:
            self.skipTest("no OpenCL loader is installed")

    def register(self, name: str, library: str) -> None:
        (self.vendors / name).write_text(library + "\n")

    def register_pocl(self) -> None:
        if not POCL.exists():
            self.skipTest("PoCL is not installed")
        shutil.copy(POCL, self.vendors)
        if self.examine()[1]["pocl.icd"]["detail"]:
            self.skipTest("PoCL is registered, but does not load")

    def document(self, command: str) -> Any:
        return json.loads(self.attempt(self.built("COMMAND"), command, "--json", **self.env).stdout)

    def examine(self) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
        """The backend's row in the doctor's report, and its libraries by name."""
        report = self.document("doctor")
        backend = next(row for row in report["backends"] if row["name"] == "opencl")
        return backend, {row["name"]: row for row in report["libraries"]}

    def devices(self) -> list[str]:
        return [row["id"] for row in self.document("devices")["devices"]]

    def test_a_loader_that_cannot_be_opened_is_named_with_its_package(self) -> None:
        (self.scratch / "libOpenCL.so.1").write_text("not a library")
        self.env["LD_LIBRARY_PATH"] = f"{self.scratch}:{os.environ.get('LD_LIBRARY_PATH', '')}"
        backend, libraries = self.examine()
        self.assertEqual(backend["status"], "no_driver")
        self.assertRegex(backend["reason"], "libOpenCL.so.1.*ocl-icd-libopencl1")
        self.assertFalse(libraries["ICD loader"]["path"])

    def test_with_no_platform_it_says_where_drivers_are_registered(self) -> None:
        backend, libraries = self.examine()
        self.assertEqual(backend["status"], "no_driver")
        self.assertIn(f"no driver is registered in {self.vendors}", backend["reason"])
        self.assertIn("libOpenCL", libraries["ICD loader"]["path"])

    def test_each_kind_of_broken_icd_is_named(self) -> None:
        for library, words in [
            ("libgone.so.1", "libgone.so.1: cannot open"),
            ("", "names no library"),
            (self.built("NO_ICD"), "is not an OpenCL driver"),
            (self.built("HOLLOW_ICD"), "offers no platform"),
        ]:
            self.register("broken.icd", library)
            self.env["STANDIN_OPENCL_ICD"] = "no_platform"
            backend, _ = self.examine()
            self.assertEqual(backend["status"], "no_driver")
            self.assertRegex(backend["reason"], f"broken.icd: .*{words}")

    def test_a_platform_without_a_device_is_named(self) -> None:
        self.register("hollow.icd", self.built("HOLLOW_ICD"))
        backend, _ = self.examine()
        self.assertEqual(backend["status"], "no_device")
        self.assertIn("the platform Hollow has no device", backend["reason"])

    def test_a_broken_icd_is_shown_beside_a_sound_one_and_costs_it_nothing(self) -> None:
        self.register_pocl()
        self.register("gone.icd", "libgone.so.1")
        self.register("hollow.icd", self.built("HOLLOW_ICD"))
        _, libraries = self.examine()
        self.assertIn("libpocl", libraries["pocl.icd"]["path"])
        self.assertIn("libgone.so.1: cannot open", libraries["gone.icd"]["detail"])
        self.env["POCL_DEVICES"] = "pthread pthread"
        self.assertEqual(self.devices(), ["cpu:0", "opencl:0", "opencl:1"])

    def test_a_pocl_device_that_would_hang_is_left_out(self) -> None:
        self.register_pocl()
        self.env["POCL_DEVICES"] = "basic"
        self.assertIn("has no threads", self.examine()[0]["reason"])

    def test_a_crashing_icd_costs_one_backend_if_the_driver_is_probed(self) -> None:
        self.register("crashing.icd", self.built("HOLLOW_ICD"))
        self.env["STANDIN_OPENCL_ICD"] = "crash"
        self.assertIn("SIGSEGV", self.examine()[0]["reason"])
        self.assertIn("PLUGPU_PROBE=driver", " ".join(self.document("doctor")["notes"]))
        self.env["PLUGPU_PROBE"] = "driver"
        self.assertEqual(self.devices(), ["cpu:0"])

    def test_a_bad_setting_is_named(self) -> None:
        self.env["PLUGPU_OPENCL_MEMORY"] = "buffers"
        backend, _ = self.examine()
        self.assertEqual(backend["status"], "init_failed")
        self.assertIn("must be auto or cl_mem", backend["reason"])


if __name__ == "__main__":
    tap.main(Installations)

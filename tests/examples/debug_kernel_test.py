"""What docs/cpu-kernels.md promises of gdb and ASan."""

import shutil
from pathlib import Path

import tap


class DebugKernel(tap.Case):
    def setUp(self) -> None:
        super().setUp()
        self.program = self.built("PROGRAM")
        self.source = Path(shutil.copy(self.built("SOURCE"), self.scratch))

    def asan_report(self, threads: int, **settings: str) -> str:
        sanitizers = self.built("SANITIZERS")
        if "address" not in sanitizers:
            if sanitizers != "none":
                self.skipTest("ASan cannot join another sanitizer")
            self.require_programs("g++")
            runtime = self.succeed("g++", "-print-file-name=libasan.so").stdout.strip()
            if not Path(runtime).is_absolute():
                self.skipTest("g++ has no libasan")
            settings["LD_PRELOAD"] = f"{runtime} libstdc++.so.6"
        # Older runtimes cannot cope with the widest address randomization of newer kernels.
        fixed = ["setarch", "--addr-no-randomize"]
        if self.attempt(*fixed, "true").returncode != 0:
            fixed = []
        command = [self.program, self.source.name, str(threads), "-fsanitize=address"]
        result = self.attempt(*fixed, *command, **settings)
        self.assertEqual(result.returncode == 0, "the first value is 63" in result.stdout)
        return result.stderr

    def rewrite(self, old: str, new: str) -> None:
        self.assertIn(old, self.source.read_text())
        self.source.write_text(self.source.read_text().replace(old, new))

    def test_gdb_stops_in_one_thread_and_steps_over_a_barrier(self) -> None:
        self.require_programs("gdb")
        if self.built("SANITIZERS") != "none":
            self.skipTest("the build without sanitizers covers this")
        commands = [
            "set breakpoint pending on",
            "break debug_kernel.cu:7 if threadIdx.x == 5",
            "run",
            "print tile[5]",
            "next",
            "next",
            "print threadIdx",
            "print taken",
            "backtrace 1",
        ]
        arguments = [word for command in commands for word in ("-ex", command)]
        result = self.attempt(
            "gdb", "-nx", "-batch", *arguments, "--args", self.program, self.source.name, "64", "-G"
        )
        if "ptrace" in result.stderr:
            self.skipTest("this system allows no debugger")
        for expected in "$1 = 5", "$2 = {x = 5, y = 0, z = 0}", "$3 = 58", "values[threadIdx.x] =":
            self.assertIn(expected, result.stdout, result.stderr)

    def test_asan_passes_a_kernel_that_is_right(self) -> None:
        self.assertEqual(self.asan_report(64), "")

    def test_asan_finds_a_write_past_a_shared_array(self) -> None:
        report = self.asan_report(65)
        self.assertIn("use-after-poison", report)
        self.assertIn("debug_kernel.cu:6", report)

    def test_asan_finds_a_write_past_dynamic_shared_memory(self) -> None:
        self.rewrite("__shared__ int tile[64]", "extern __shared__ int tile[]")
        self.assertIn("WRITE of size 4", self.asan_report(64))

    def test_asan_finds_an_access_past_a_threads_own_array(self) -> None:
        self.rewrite("__shared__ int tile[64]", "volatile int tile[64]")
        self.assertIn("stack-buffer-overflow", self.asan_report(65))

    def test_asan_finds_an_access_past_a_variable(self) -> None:
        self.rewrite("__shared__ int tile[64]", "static int tile[64]")
        self.assertIn("global-buffer-overflow", self.asan_report(65))

    def test_asan_finds_a_read_past_a_buffer(self) -> None:
        report = self.asan_report(65, PLUGPU_CACHING="off")
        self.assertIn("heap-buffer-overflow", report)
        self.assertIn("debug_kernel.cu:6", report)


if __name__ == "__main__":
    tap.main(DebugKernel)

"""Runs the example programs on the CPU, on the simulated drivers, and on the machine's own GPUs."""

import json
import os
import re
from pathlib import Path

import tap

ON_CPU = {"PLUGPU_BACKENDS": "cpu", "PLUGPU_CPU_DEVICES": "2"}

# (word >> 8) * 2^-24 for the first word of Philox4x32-10 with seed 0 and with seed 42.
FIRST_OF_SEED_0 = 0x6627E8 / 2**24
FIRST_OF_SEED_42 = 0x9CEAF0 / 2**24


class ExampleCase(tap.Case):
    def example(self, name: str) -> Path:
        return Path(self.built("EXAMPLES_FOLDER")) / name

    def output(self, name: str, *arguments: str, **env: str) -> str:
        return self.succeed(self.example(name), *arguments, **env).stdout

    def stand_ins(self, *names: str) -> dict[str, str]:
        if "CUDA" in names and "TEST_COMPUTE_SANITIZER" in os.environ:
            self.skipTest("compute-sanitizer loads the real driver into every process")
        folders = [self.built(f"STANDIN_{name}_FOLDER") for name in names]
        inherited = filter(None, [os.environ.get("LD_LIBRARY_PATH")])
        return {"LD_LIBRARY_PATH": ":".join([*folders, *inherited])}

    def check_tour(self, **env: str) -> str:
        output = self.output("tour", **env)
        for line in [
            f"drew {FIRST_OF_SEED_42:.6}", "inside the guard: true", "after the guard: false",
            "norm: 7", "difference: 0", "the consumer sees: 20", "after the copy: 5", "arrived: 7",
            "weights: 1",
            "the left half ends in 6",
        ]:
            self.assertIn(line + "\n", output)
        self.assertIn(re.findall(r"product: (.*)", output), ([], ["77"]))
        self.assertIn("out_of_memory: ", output)
        return output

    def check_marian_on_gpu(self, device: str, **env: str) -> str:
        output = self.output("marian_backend", device, **env)
        self.assertIn(f"{device} options: false float32 0\n", output)
        return output

    def check_ggml(self, device: str, **env: str) -> None:
        self.assertEqual(
            self.output("ggml_backend", device, **env),
            "scores of 2 tokens: 4 8 0 4 8 0\nscores of 3 tokens: 4 8 12 4 8 12\n",
        )

    def check_darknet(self, device: str, **env: str) -> None:
        output = self.output("darknet_layer", device, **env)
        self.assertIn(f"first input {FIRST_OF_SEED_42:.6}, ", output)
        self.assertLess(float(output.split()[-1]), 1e-5)

    def java_probe(self, *backends: str, **env: str) -> str:
        self.require_programs("java", "javac")
        return self.succeed(
            "java", "-XX:TieredStopAtLevel=1", "-cp", self.built("JNA_JAR"),
            "-Djna.library.path=" + self.built("CORE_FOLDER"), self.built("JAVA_PROBE"),
            *backends, **env,
        ).stdout


class OnTheCpu(ExampleCase):
    def test_agree_shows_the_published_numbers_on_every_device(self) -> None:
        output = self.output("agree", **ON_CPU)
        self.assertEqual(output.count(f" {FIRST_OF_SEED_42:.7f} "), 2)
        self.assertIn("2 of 2 devices agree", output)

    def test_agree_fails_if_one_device_does(self) -> None:
        result = self.attempt(
            self.example("agree"), PLUGPU_BACKENDS="cpu,fake", PLUGPU_FAKE_MEMORY="4096",
            PLUGPU_PLUGIN_PATH=self.built("FAKE_PLUGIN_FOLDER"),
        )
        self.assertEqual(result.returncode, 1)
        self.assertIn("1 of 2 devices agree", result.stdout)

    def test_agree_names_a_device_whose_bits_differ(self) -> None:
        result = self.attempt(
            self.example("agree"), PLUGPU_BACKENDS="cpu,wrong", PLUGPU_WRONG_FAULT="wrong_bits",
            PLUGPU_PLUGIN_PATH=Path(self.built("WRONG_PLUGIN")).parent,
        )
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stdout, r"cpu:0 .* same .*\nwrong:0 .* DIFFERENT ")

    def test_agree_fails_without_a_device(self) -> None:
        result = self.attempt(self.example("agree"), PLUGPU_BACKENDS="nobody")
        self.assertEqual(result.returncode, 1)
        self.assertIn("No device", result.stderr)

    def test_the_tour_runs_on_the_cpu(self) -> None:
        self.check_tour(**ON_CPU)

    def test_two_processes_share_a_buffer_on_the_cpu(self) -> None:
        self.assertEqual(self.output("share", **ON_CPU), "1000 values of 7\n")

    def test_a_forked_graph_is_updated_on_the_cpu(self) -> None:
        self.assertEqual(self.output("forked_graph", **ON_CPU), "norms: 30 60\n")

    def test_the_pipeline_runs_between_cpu_devices(self) -> None:
        self.assertIn("batches are right", self.output("pipeline", "cpu:0", "cpu:1", **ON_CPU))

    def test_a_compiled_kernel_and_its_graph_run_on_the_cpu(self) -> None:
        self.assertIn("51 launches, error 0\n", self.output("kernel_graph", "cpu"))

    def test_the_first_kernel_is_right_on_each_cpu_device(self) -> None:
        self.assertRegex(self.output("first_kernel", **ON_CPU), "cpu:0  right .*\ncpu:1  right")

    def test_the_torch_front_works_without_a_gpu(self) -> None:
        output = self.output("torch_front", **ON_CPU)
        self.assertIn("available: false\ndevices: 0\ncudnn: false\ncannot synchronize", output)

    def test_the_marian_backend_keeps_options_and_draws_apart_on_each_device(self) -> None:
        output = self.output("marian_backend", **ON_CPU)
        self.assertIn("cpu:1 options: true packed8 2.5\n", output)
        self.assertIn(f"cpu:0 first weight: {FIRST_OF_SEED_42:.6}\n", output)
        self.assertEqual(len(set(re.findall(r"first weight: (.*)", output))), 2)

    def test_the_ggml_backend_updates_its_graph_on_the_cpu(self) -> None:
        self.check_ggml("cpu:1", **ON_CPU)

    def test_the_darknet_layer_matches_the_host(self) -> None:
        self.check_darknet("cpu")

    def test_the_java_probe_works_without_a_gpu(self) -> None:
        output = self.java_probe("cpu", "cuda", **ON_CPU)
        self.assertRegex(output, r"cpu:1 architecture \w+, \d+ of [1-9]\d+ bytes")
        self.assertRegex(output, r"cuda is unavailable: \S")


class OnSimulatedDrivers(ExampleCase):
    def simulated(self) -> dict[str, str]:
        return self.stand_ins("CUDA", "ROCM5")

    def test_simulated_devices_of_both_vendors_agree_with_the_cpu(self) -> None:
        self.assertIn("5 of 5 devices agree", self.output("agree", **self.simulated()))

    def test_the_tour_runs_on_simulated_gpus(self) -> None:
        for device in ["cuda:1", "hip:0"]:
            self.assertIn("product: 77", self.check_tour(PLUGPU_DEVICE=device, **self.simulated()))

    def test_the_pipeline_crosses_both_simulated_vendors(self) -> None:
        output = self.output("pipeline", **self.simulated())
        self.assertIn("cpu:0 -> cuda:0 -> hip:0 -> cpu:0: all 8 batches are right", output)

    def test_the_torch_front_seeds_simulated_gpus_of_either_vendor(self) -> None:
        for name, alias in [("cuda", ""), ("hip", "cuda=hip")]:
            self.assertEqual(
                self.output("torch_front", PLUGPU_ALIAS=alias, **self.simulated()),
                f"available: true\ndevices: 2\ncudnn: true\n{name}:0 draws {FIRST_OF_SEED_42:.6}\n"
                f"{name}:1 draws {FIRST_OF_SEED_0:.6}\nsynchronized\n",
            )

    def test_the_marian_backend_gets_handles_on_simulated_gpus(self) -> None:
        for device in ["cuda:1", "hip:1"]:
            output = self.check_marian_on_gpu(device, **self.simulated())
            self.assertRegex(output, r"BLAS handle: 0x.*\n.* sparse handle: 0x")

    def test_the_ggml_backend_updates_its_graph_on_simulated_gpus(self) -> None:
        for device in ["cuda:1", "hip:1"]:
            self.check_ggml(device, **self.stand_ins("CUDA", "ROCM6"))

    def test_the_java_probe_describes_simulated_gpus(self) -> None:
        output = self.java_probe("cuda", "hip", **self.simulated())
        self.assertRegex(output, r"cuda devices: 2, runtime \d{3}\n")
        self.assertRegex(output, r"cuda:1 architecture \d+, \d+ of 4294967296 bytes")
        self.assertIn("hip:1 architecture gfx", output)


class OnRealGpus(ExampleCase):
    """The simulated drivers run no kernel but plugpu's own, so only these run the examples'."""

    def gpus(self, **env: str) -> list[str]:
        listing = self.succeed(self.built("COMMAND"), "devices", "--json", **env).stdout
        names = [device["id"] for device in json.loads(listing)["devices"]]
        gpus = [name for name in names if not name.startswith("cpu:")]
        if not gpus:
            self.skipTest("there is no GPU")
        return gpus

    def both_vendors(self) -> dict[str, str]:
        """Without an AMD GPU, the HIP plugin runs on an NVIDIA one through the forwarder."""
        gpus = self.gpus()
        if "cuda:0" not in gpus:
            self.skipTest("there is no NVIDIA GPU")
        return {} if "hip:0" in gpus else self.stand_ins("FORWARDER")

    def test_real_gpus_agree_with_the_cpu(self) -> None:
        count = len(self.gpus()) + 1
        self.assertIn(f"{count} of {count} devices agree", self.output("agree"))

    def test_two_processes_share_a_buffer_on_a_real_gpu(self) -> None:
        self.assertEqual(self.output("share", self.gpus()[0]), "1000 values of 7\n")

    def test_the_tour_runs_on_a_real_gpu(self) -> None:
        self.check_tour(PLUGPU_DEVICE=self.gpus()[0])

    def test_a_compiled_kernel_and_its_graph_run_on_a_real_gpu(self) -> None:
        self.assertIn("51 launches, error 0\n", self.output("kernel_graph", self.gpus()[0]))

    def test_the_same_kernel_source_runs_through_hip_on_a_real_gpu(self) -> None:
        output = self.output("kernel_graph", "hip", **self.both_vendors())
        self.assertIn("hip:0: 51 launches, error 0\n", output)

    def test_the_pipeline_crosses_both_vendors_on_a_real_gpu(self) -> None:
        self.assertIn("batches are right", self.output("pipeline", **self.both_vendors()))

    def test_the_torch_front_seeds_a_real_gpu(self) -> None:
        vendor = self.gpus()[0].partition(":")[0]
        output = self.output("torch_front", PLUGPU_ALIAS="" if vendor == "cuda" else "cuda=hip")
        self.assertIn(f"{vendor}:0 draws {FIRST_OF_SEED_42:.6}\n", output)
        self.assertIn("synchronized\n", output)

    def test_the_marian_backend_runs_on_a_real_gpu(self) -> None:
        output = self.check_marian_on_gpu(self.gpus()[0])
        self.assertIn(f"first weight: {FIRST_OF_SEED_42:.6}\n", output)

    def test_the_ggml_backend_updates_its_graph_on_a_real_gpu(self) -> None:
        self.check_ggml(self.gpus()[0])

    def test_the_darknet_layer_matches_the_host_on_a_real_gpu(self) -> None:
        self.check_darknet(self.gpus()[0])

    def test_nccl_reduces_our_buffers_on_a_real_gpu(self) -> None:
        names = [name for name in self.gpus() if name.startswith("cuda:")]
        if not names:
            self.skipTest("there is no NVIDIA GPU")
        output = self.succeed(self.built("WITH_NCCL"), NCCL_SOCKET_IFNAME="lo").stdout
        for name in names:
            self.assertIn(f"{name}: {1.5 * len(names):g}\n", output)

    def test_the_java_probe_describes_a_real_gpu(self) -> None:
        gpu = self.gpus()[0]
        self.assertRegex(self.java_probe(), gpu + r" architecture \w+, \d+ of [1-9]\d+ bytes")


if __name__ == "__main__":
    tap.main(OnTheCpu, OnSimulatedDrivers, OnRealGpus)

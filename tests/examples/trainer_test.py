"""The trainer example, with all ranks on this machine."""

import json
import os
import re

import tap

ON_CPU = {"PLUGPU_BACKENDS": "cpu", "PLUGPU_CPU_DEVICES": "3"}
LAUNCHER_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    # Shared memory and loopback are all that one machine needs.
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}


class Trainer(tap.Case):
    def setUp(self) -> None:
        super().setUp()
        self.program = self.built("TRAINER")
        os.environ.update(LAUNCHER_SETTINGS)

    def on_ranks(self, *devices_of_each: list[str]) -> list[str]:
        self.built("TRAINER_WITH_MPI")
        self.require_programs("mpirun")
        groups = [[":", "-n", "1", self.program, *devices] for devices in devices_of_each]
        return ["mpirun", *sum(groups, [])[1:]]

    def train(self, command: list[str], places: list[str], **env: str) -> str:
        """Gives the checksum of the weights, which each place, as "rank device", must have."""
        output = self.succeed(*command, **env).stdout
        losses = [float(loss) for loss in re.findall(r"loss (\S+)", output)]
        self.assertLess(losses[-1], losses[0] / 20)
        replicas = re.findall(r"^weights (\w+)  rank (\d+)  (\S+)", output, re.MULTILINE)
        self.assertCountEqual([f"{rank} {device}" for _, rank, device in replicas], places)
        checksums = {checksum for checksum, _, _ in replicas}
        self.assertEqual(len(checksums), 1, output)
        return str(checksums.pop())

    def on_one_cpu(self) -> str:
        return self.train([self.program], ["0 cpu:0"], **ON_CPU)

    def test_one_device_and_several_learn_the_same_weights(self) -> None:
        devices = ["cpu:2", "cpu:0", "cpu:1", "cpu:0", "cpu:1"]
        places = [f"0 {device}" for device in devices]
        self.assertEqual(self.train([self.program, *devices], places, **ON_CPU), self.on_one_cpu())

    def test_1_2_and_4_ranks_learn_the_same_weights(self) -> None:
        checksums = {
            self.train(self.on_ranks([]), ["0 cpu:0"], **ON_CPU),
            self.train(self.on_ranks(["cpu:1", "cpu:2"], ["cpu:0"]),
                       ["0 cpu:1", "0 cpu:2", "1 cpu:0"], **ON_CPU),
            self.train(self.on_ranks([], [], [], []),
                       ["0 cpu:0", "1 cpu:1", "2 cpu:2", "3 cpu:0"], **ON_CPU),
        }
        self.assertEqual(len(checksums), 1)

    def test_one_failing_rank_ends_the_job_with_its_reason(self) -> None:
        result = self.attempt(*self.on_ranks(["cpu:0"], ["cpu:9"]), **ON_CPU)
        self.assertNotEqual(result.returncode, 0)
        self.assertRegex(result.stderr, "rank 1: .*cpu:9")

    def test_it_links_no_vendor_library(self) -> None:
        self.require_programs("readelf")
        needed = re.findall(r"NEEDED.*\[(.*)\]", self.succeed("readelf", "-d", self.program).stdout)
        self.assertIn("libplugpu.so.1", needed)
        self.assertEqual([name for name in needed if re.search("cu|nv|hip|roc|OpenCL", name)], [])

    def test_a_real_gpu_the_hip_plugin_and_the_cpu_train_together(self) -> None:
        listing = self.succeed(self.built("COMMAND"), "devices", "--json").stdout
        names = [device["id"] for device in json.loads(listing)["devices"]]
        if "cuda:0" not in names:
            self.skipTest("there is no NVIDIA GPU")
        folders = [] if "hip:0" in names else [self.built("STANDIN_FORWARDER_FOLDER")]
        path = ":".join(filter(None, [*folders, os.environ.get("LD_LIBRARY_PATH")]))
        devices = ["cuda:0", "hip:0", "cpu:0"]
        checksum = self.train([self.program, *devices], [f"0 {device}" for device in devices],
                              LD_LIBRARY_PATH=path)
        self.assertEqual(checksum, self.on_one_cpu())


if __name__ == "__main__":
    tap.main(Trainer)

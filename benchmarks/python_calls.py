"""Times the Python package beside CuPy and cuda.core, on the first CUDA device.

It needs those two, PyTorch and plugpu, and prints a table for docs/performance.md.
"""

import statistics
import timeit
from typing import Any

import cuda.core
import cupy
import numpy
import torch

import plugpu

SOURCE = 'extern "C" __global__ void set(float* x, float a, int n) { if (n > 1) *x = a; }'
ROUNDS, CALLS = 15, 5000

# The work, its peer, the target, and the statements of both sides.
ROWS = [
    ("Enter and leave a device", "CuPy", 2, "with device: pass", "with cupy_device: pass"),
    ("Enter and leave a stream", "CuPy", 2, "with stream: pass", "with cupy_stream: pass"),
    ("Allocate and free", "CuPy", 3, "empty(device, 256)", "cupy_allocate(1024)"),
    ("Record an event", "cuda.core", 1, "event.record(stream)", "core_stream.record(core_event)"),
    ("Take a PyTorch tensor", "CuPy", 10, "from_dlpack(tensor)", "cupy_from_dlpack(tensor)"),
    ("Launch with three arguments", "CuPy", 1.1, "kernel.launch(shape, x, 2, 1)",
     "cupy_kernel((1,), (1,), (cupy_x, two, one))"),
    ("The same on a PyTorch tensor", "CuPy, on its own array", None,
     "kernel.launch(shape, tensor, 2, 1)", "cupy_kernel((1,), (1,), (cupy_x, two, one))"),
]


def names() -> dict[str, Any]:
    device = plugpu.Device("cuda:0")
    core_device = cuda.core.Device(0)
    core_device.set_current()
    return {
        "device": device, "stream": plugpu.Stream(device), "event": plugpu.Event(device),
        "empty": plugpu.Array.empty, "from_dlpack": plugpu.Array.from_dlpack,
        "kernel": plugpu.Module.compile(device, SOURCE).kernel("set", "float*, float, int"),
        "shape": plugpu.LaunchShape(), "x": plugpu.Array.zeros(device, 1),
        "tensor": torch.zeros(1, device="cuda:0"),
        "cupy_device": cupy.cuda.Device(0), "cupy_stream": cupy.cuda.Stream(),
        "cupy_allocate": cupy.cuda.alloc, "cupy_from_dlpack": cupy.from_dlpack,
        "cupy_kernel": cupy.RawKernel(SOURCE, "set"), "cupy_x": cupy.zeros(1, "float32"),
        "two": numpy.float32(2), "one": numpy.int32(1),
        "core_stream": core_device.create_stream(), "core_event": core_device.create_event(),
    }


def main() -> None:
    scope = names()

    def nanoseconds(statement: str) -> float:
        seconds = timeit.timeit(statement, number=CALLS, globals=scope)
        scope["device"].synchronize()
        return seconds / CALLS * 1e9

    print("| Work | Peer | plugpu | Peer's | Ratio | Target |\n|---|---|---|---|---|---|")
    for work, peer, target, *sides in ROWS:
        # The first round warms both up.
        rounds = [[nanoseconds(side) for side in sides] for _ in range(ROUNDS + 1)][1:]
        ours, theirs = map(statistics.median, zip(*rounds))
        ratio = statistics.median(second / first for first, second in rounds)
        print(f"| {work} | {peer} | {ours:.0f} ns | {theirs:.0f} ns | {ratio:.2f} | "
              f"{target or ''} |")


if __name__ == "__main__":
    main()

"""Over the simulated CUDA driver: the arrays of a library that has a stream of its own."""

import os
import signal
import threading

import numpy

import plugpu
from values import array_of, values_of

SPIN = """#include <plugpu/kernel.cuh>
__global__ void spin(const volatile int* flag) { while (*flag == 0) {} }"""

cpu, gpu = plugpu.Device("cpu:0"), plugpu.Device("cuda:0")
theirs, ours = plugpu.Stream(gpu), plugpu.Stream(gpu)


class Reticent:
    """Like JAX's, it orders its work before the stream that it is given."""

    def __init__(self, values):
        with theirs:
            self.array = array_of(gpu, values)
        self.__dlpack_device__ = self.array.__dlpack_device__

    def __dlpack__(self, **options):
        with theirs:
            return self.array.__dlpack__(**options)


class Telling(Reticent):
    """Like CuPy's, it tells its stream."""

    __cuda_array_interface__ = {"stream": theirs.native()}


for kind in Reticent, Telling:
    source, target, graph = kind([1, 2]), array_of(gpu, [0, 0]), plugpu.Graph()
    with graph.capture(ours):
        plugpu.copy(target, source)
    assert values_of(target) == [0, 0]
    graph.launch()
    assert values_of(target) == [1, 2]

source, flag = Telling([3]), plugpu.Array.zeros(cpu, 1, "int32")
raise_flag = numpy.asarray(flag)
with plugpu.Stream(cpu) as stalled:
    plugpu.Module.compile(cpu, SPIN).kernel("spin").launch(plugpu.LaunchShape(), flag)
theirs.wait(stalled.record())
try:
    threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
    plugpu.copy(bytearray(4), source)
except KeyboardInterrupt:
    print("interrupted")
raise_flag[0] = 1
assert values_of(source.array) == [3]

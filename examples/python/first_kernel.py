"""One kernel, on a NumPy array and on every GPU."""

import numpy

import plugpu

SOURCE = """
#include <plugpu/kernel.cuh>
__global__ void add(float* y, float a, size_t n) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a;
}"""

cpu = plugpu.Device("cpu:0")
values = numpy.ones(4, "float32")
add = plugpu.Module.compile(cpu, SOURCE).kernel("add", "float* y, float a, size_t n")
add.launch(cpu.launch_shape(values.size), values, 2, values.size)
print(cpu, values)

for gpu in plugpu.gpus():
    if "cuda" in gpu.info()["languages"]:
        add = plugpu.Module.compile(gpu, SOURCE).kernel("add", "float*, float, size_t")
        with plugpu.Stream(gpu):
            there = plugpu.Array.zeros(gpu, values.shape)
            add.launch(gpu.launch_shape(there.size), there, 3, there.size)
            plugpu.copy(values, there)
        print(gpu, values)

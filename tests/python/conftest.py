"""All cases share one process, so a crash at exit fails the suite."""

import os
import subprocess
import sys
import tempfile

import pytest

import plugpu

SOURCE = """
#include <plugpu/kernel.cuh>
struct Pair { int a; float b; };
__device__ float bias[2] = {1, 2};
__global__ void axpy(float* y, float a, const float* x, size_t n) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}
__global__ void mixed(double* out, half h, int8_t i, bool b, Pair p, const int* absent) {
  *out = double(float(h)) + i + b + p.a + p.b + (absent == nullptr ? 1000 : 0);
}
template <class T> __global__ void biased(T* out) { out[threadIdx.x] = bias[threadIdx.x]; }
__global__ void spin(const int* flag) { while (*static_cast<const volatile int*>(flag) == 0) {} }
__global__ void fail() { __trap(); }
"""

cache = tempfile.TemporaryDirectory()
for variable in [name for name in os.environ if name.startswith("PLUGPU_")]:
    del os.environ[variable]
os.environ.update(PLUGPU_CPU_DEVICES="2", PLUGPU_CACHE_DIR=cache.name)


def compiled_for(device):
    return plugpu.Module.compile(device, SOURCE, kernels=["biased<float>"])


@pytest.fixture(scope="session")
def cpu():
    return plugpu.Device("cpu:0")


@pytest.fixture(scope="session")
def gpu():
    try:
        return plugpu.Device("cuda:0")
    except plugpu.Error:
        pytest.skip("there is no CUDA device")


@pytest.fixture(scope="session", params=["cpu", "gpu"])
def device(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def module(device):
    return compiled_for(device)


@pytest.fixture(scope="session")
def cpu_module(cpu):
    return compiled_for(cpu)


@pytest.fixture(scope="session")
def gpu_module(gpu):
    return compiled_for(gpu)


@pytest.fixture
def run_python():
    def run(*arguments, **variables):
        result = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True,
                                text=True, timeout=300, env=os.environ | variables)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout
    return run


@pytest.fixture
def built():
    """The folder that the build names in a variable."""
    return lambda name: os.environ.get(name) or pytest.skip(f"the build gives no {name}")

"""Modules, launches and graphs."""

import array
import ctypes
import struct
from pathlib import Path

import numpy
import pytest

import plugpu
from values import array_of, values_of

AXPY = "float* y, float a, const float* __restrict__ x, size_t n"
TWO = plugpu.LaunchShape(block=2)


def test_a_signature_converts_numbers(device, module):
    y, x = array_of(device, [1, 1]), array_of(device, [3, 4])
    module.kernel("axpy", AXPY).launch(device.launch_shape(2), y, 2, x, 2)
    assert values_of(y) == [7, 9]

    out = plugpu.Array.zeros(device, 1, "float64")
    mixed = module.kernel("mixed", "void(double*, half, std::int8_t, bool, Pair, const int*)")
    mixed.launch(plugpu.LaunchShape(), out, 0.5, -3, True, struct.pack("if", 10, 0.25), None)
    assert values_of(out) == [1008.75]


def test_without_a_signature_a_number_needs_a_type(device, module):
    y, x = array_of(device, [1, 1]), array_of(device, [3, 4])
    module.kernel("axpy").launch(TWO, y, numpy.float32(2), x, ctypes.c_size_t(1))
    assert values_of(y) == [7, 1]
    with pytest.raises(TypeError, match="argument 1 of axpy is a Python number"):
        module.kernel("axpy").launch(TWO, y, 2.0, x, 2)


def test_a_numpy_scalar_is_a_value_though_it_resembles_an_array(cpu_module):
    class Scalar(numpy.float32):  # As all are from NumPy 2.6 on.
        def __dlpack__(self, **options):
            return numpy.array(self).__dlpack__(**options)

    y, x = numpy.zeros(2, "float32"), numpy.array(3, "float32")
    cpu_module.kernel("axpy").launch(TWO, y, Scalar(2), x, numpy.timedelta64(1, "s"))
    assert y.tolist() == [6, 0]


def test_a_launch_on_numpy_arrays_is_over_when_it_returns(cpu, cpu_module):
    y, x = numpy.zeros(1 << 20, "float32"), numpy.ones(1 << 20, "float32")
    x.flags.writeable = False
    cpu_module.kernel("axpy", AXPY).launch(cpu.launch_shape(y.size), y, 3, x, y.size)
    assert y[-1] == 3


@pytest.mark.parametrize("kind, words, arguments", [
    (TypeError, "takes 4 arguments", lambda x: [x]),
    (TypeError, "of float64", lambda x: [x.astype("float64"), 1, x, 2]),
    (TypeError, 'argument 1 of axpy is "float a".*str', lambda x: [x, "1", x, 2]),
    (OverflowError, "argument 3 .*uint64", lambda x: [x, 1, x, -2]),
    (ValueError, "read-only", lambda x: [numpy.frombuffer(bytes(8), "float32"), 1, x, 2]),
    (plugpu.Error, "not contiguous", lambda x: [x[::2], 1, x, 2]),
])
def test_a_wrong_argument_is_refused(cpu_module, kind, words, arguments):
    with pytest.raises(kind, match=words):
        cpu_module.kernel("axpy", AXPY).launch(TWO, *arguments(numpy.ones(4, "float32")))


@pytest.mark.parametrize("signature", ["float* out", "void* out", None])
def test_a_ctypes_pointer_is_the_address_that_it_holds(device, module, signature):
    for kind in ctypes.c_void_p, ctypes.POINTER(ctypes.c_float):
        out = plugpu.Array.zeros(device, 1)
        module.kernel("biased<float>", signature).launch(plugpu.LaunchShape(),
                                                         ctypes.cast(out.address, kind))
        assert values_of(out) == [1]


def test_a_number_is_no_pointer(cpu_module):
    for kind in int, numpy.uint64, ctypes.c_size_t:
        with pytest.raises(TypeError, match="c_void_p"):
            cpu_module.kernel("spin", "const void*").launch(TWO, kind(4096))


def test_a_gpu_refuses_a_numpy_array(gpu_module):
    with pytest.raises(plugpu.Error) as caught:
        gpu_module.kernel("biased<float>").launch(TWO, numpy.ones(2, "float32"))
    assert caught.value.status == "wrong_device"


def test_a_template_reads_a_variable(device, module):
    module.variable("bias").view(1, 1).fill(5)
    out = plugpu.Array.empty(device, 2)
    kernel = module.kernel("biased<float>")
    kernel.launch(TWO, out)
    assert values_of(out) == [1, 5]
    assert kernel.info()["max_threads_per_block"] >= 2 and kernel.occupancy(2) > 0


def test_a_kernel_keeps_the_module_of_a_bundle_alive(cpu):
    bundle = Path(__file__).parents[1] / "modules/stored/version-1.plugpu"
    out = numpy.zeros(1, "int32")
    kernel = plugpu.Module.load(cpu, bundle.read_bytes()).kernel("times<int, 6>")
    kernel.launch(plugpu.LaunchShape(), out)
    assert out[0] == 42


def test_a_compiler_s_error_names_the_file(cpu):
    with pytest.raises(plugpu.Error, match="a.cuh:1") as caught:
        plugpu.Module.compile(cpu, '#include "a.cuh"', headers={"a.cuh": "#error é"})
    assert caught.value.status == "compile_failed"


def test_a_graph_replays_and_is_updated_and_an_exception_drops_a_capture(device, module):
    axpy, graph = module.kernel("axpy", AXPY), plugpu.Graph()
    with plugpu.Stream(device) as stream:
        y, x = array_of(device, [0, 0]), array_of(device, [1, 2])
        with graph.capture(stream):
            axpy.launch(TWO, y, 1, x, 2)
        with pytest.raises(KeyError), graph.capture(stream):
            axpy.launch(TWO, y, 100, x, 2)
            raise KeyError
        graph.launch()
        graph.launch()
        with graph.capture(stream):
            axpy.launch(TWO, y, 10, x, 2)
        del x
        graph.launch()
        assert values_of(y) == [12, 24]


@pytest.mark.parametrize("signature", [
    "__global__ void __launch_bounds__(256) axpy(float* y, float a, const float* x, size_t n);",
    "float* y /* in, out */, float a,  // a * x\n const float x[], long unsigned int n = 2 * 1",
    "float& y, float a, float const* x, uintptr_t n",
    "__restrict__ float* y, float a, const float* __restrict__ x, size_t n",
    "__global float* restrict y, float a, __constant float* x, size_t n",
])
def test_a_signature_is_read_as_c_reads_it(cpu_module, signature):
    y = numpy.ones(2, "float32")
    axpy = cpu_module.kernel("axpy", signature)
    axpy.launch(TWO, y, 2, y, 2**63)
    assert y.tolist() == [3, 3]
    with pytest.raises(TypeError, match="of float64"):
        axpy.launch(TWO, numpy.ones(2), 2, y, 2)


@pytest.mark.parametrize("kind", ["long double", "unsigned __int128", "Span<int*, 2>"])
def test_a_type_that_only_resembles_a_known_one_needs_bytes(cpu_module, kind):
    with pytest.raises(TypeError, match="does not know"):
        cpu_module.kernel("axpy", f"{kind} y").launch(TWO, 1)


def test_void_is_no_parameter(cpu_module):
    with pytest.raises(TypeError, match="takes 0 arguments"):
        cpu_module.kernel("axpy", "void(void)").launch(TWO, 1)


def test_without_a_signature_a_buffer_of_a_pointer_s_size_is_an_array(cpu_module):
    for out in array.array("f", [0, 0]), (ctypes.c_float * 2)(), memoryview(bytearray(8)).cast("f"):
        cpu_module.kernel("biased<float>").launch(TWO, out)
        assert out[0] == 1

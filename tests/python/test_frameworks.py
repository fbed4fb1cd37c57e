"""Inside live PyTorch, CuPy and JAX, on a real GPU."""

import ctypes
import gc
import os
import runpy
from pathlib import Path

import pytest

import plugpu
from test_kernels import AXPY

# Some tenths of a second, so that work which is not ordered after it comes too early.
STALL_CYCLES = 300_000_000
LENGTH = 1 << 20

kept_until_exit = []


@pytest.fixture
def torch(gpu):
    gc.collect()
    gpu.synchronize()
    return pytest.importorskip("torch")


@pytest.fixture
def cupy(torch):
    return pytest.importorskip("cupy")


@pytest.fixture
def axpy(gpu, gpu_module):
    kernel = gpu_module.kernel("axpy", AXPY)
    return lambda y, x: kernel.launch(gpu.launch_shape(LENGTH), y, 2, x, LENGTH)


@pytest.fixture
def stall(torch):
    def on(native):
        with torch.cuda.stream(torch.cuda.ExternalStream(native)):
            torch.cuda._sleep(STALL_CYCLES)
    return on


@pytest.fixture
def late_array(gpu, stall):
    """An array that gets its value only after a stall of the current stream."""
    def make(value):
        array = plugpu.Array.zeros(gpu, LENGTH)
        gpu.current_stream().synchronize()
        stall(gpu.current_stream().native())
        array.fill(value)
        return array
    return make


def test_the_torch_example_runs(torch, capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/python/with_torch.py"))
    assert capsys.readouterr().out == "mean 250\n"


def test_the_context_is_shared(gpu, torch):
    torch.ones(1, device="cuda:0")
    context = ctypes.c_void_p()
    assert ctypes.CDLL("libcuda.so.1").cuCtxGetCurrent(ctypes.byref(context)) == 0
    assert gpu.native_context() == context.value


def test_a_launch_runs_on_the_current_stream_of_pytorch_and_does_not_wait(gpu, torch, axpy):
    with torch.cuda.stream(torch.cuda.Stream()):
        y, x = torch.zeros(LENGTH, device="cuda:0"), torch.zeros(LENGTH, device="cuda:0")
        x.fill_(0)
        torch.cuda._sleep(STALL_CYCLES)
        x.fill_(3)
        axpy(y, x)
        assert not torch.cuda.current_stream().query() and gpu.default_stream().is_done()
        assert y.unique().tolist() == [6]


def test_a_launch_is_captured_by_a_graph_of_pytorch(torch, axpy):
    y, x = torch.zeros(LENGTH, device="cuda:0"), torch.ones(LENGTH, device="cuda:0")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        axpy(y, x)
    graph.replay()
    graph.replay()
    assert y.unique().tolist() == [4]


def test_a_graph_of_plugpu_captures_a_launch_on_tensors(gpu, torch, axpy):
    y, x = torch.zeros(LENGTH, device="cuda:0"), torch.ones(LENGTH, device="cuda:0")
    graph = plugpu.Graph()
    with graph.capture(plugpu.Stream(gpu)):
        axpy(y, x)
    graph.launch()
    graph.launch()
    assert y.unique().tolist() == [4]


def test_a_launch_runs_on_the_current_stream_of_cupy(cupy, axpy, stall):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        y, x = cupy.zeros(LENGTH, "float32"), cupy.zeros(LENGTH, "float32")
        x.fill(1)
        stall(stream.ptr)
        x.fill(3)
        axpy(y, x)
        assert not stream.done
        assert set(y.get().tolist()) == {6}


def test_a_launch_is_ordered_with_the_streams_of_all_its_arrays(gpu, torch, axpy, late_array):
    with torch.cuda.stream(torch.cuda.Stream()), plugpu.Stream(gpu):
        y = torch.zeros(LENGTH, device="cuda:0")
        axpy(y, late_array(4))
        assert y.unique().tolist() == [8]


def test_a_launch_reads_an_array_of_jax(gpu, axpy):
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    jax_numpy = pytest.importorskip("jax.numpy")
    y = plugpu.Array.zeros(gpu, LENGTH)
    axpy(y, jax_numpy.ones(LENGTH, "float32") * 3)
    assert jax_numpy.from_dlpack(y).min() == 6


def test_draws_and_copies_take_tensors_of_any_place(torch):
    for dtype in (torch.bfloat16, torch.float32):
        there = torch.empty(1000, dtype=dtype, device="cuda:0")
        plugpu.Generator(42).normal(there)
        for here in (torch.empty(1000, dtype=dtype), torch.empty(1000, dtype=dtype).pin_memory()):
            plugpu.Generator(42).normal(here)
            assert torch.equal(here, there.cpu())
            plugpu.copy(here.zero_(), there)
            assert torch.equal(here, there.cpu())


def test_streams_pass_both_ways(gpu, torch, cupy):
    ours = plugpu.Stream(gpu)
    assert cupy.cuda.Stream.from_external(ours).ptr == ours.native()
    for theirs, native in ((it := torch.cuda.Stream(), it.cuda_stream),
                           (it := cupy.cuda.Stream(), it.ptr)):
        assert plugpu.Stream.adopt(gpu, theirs).native() == native


def test_a_stream_of_plugpu_waits_for_the_tensor_that_it_imports(gpu, torch):
    tensor = torch.zeros(LENGTH, device="cuda:0")
    with plugpu.Stream(gpu):
        assert plugpu.Array.from_dlpack(tensor).norm() == 0
        torch.cuda._sleep(STALL_CYCLES)
        tensor.fill_(1)
        assert plugpu.Array.from_dlpack(tensor).norm() ** 2 == LENGTH


def test_pytorch_gets_its_memory_back_only_after_the_work_of_plugpu(gpu, torch, stall):
    before = torch.cuda.memory_allocated()
    with plugpu.Stream(gpu) as stream:
        borrowed = plugpu.Array.from_dlpack(torch.empty(LENGTH, device="cuda:0"))
        borrowed.fill(0)
        stall(stream.native())
        borrowed.fill(1)
        del borrowed
        successor = torch.zeros(LENGTH, device="cuda:0")
        gpu.synchronize()
    assert successor.unique().tolist() == [0]
    del successor
    assert torch.cuda.memory_allocated() == before


def test_pytorch_consumes_an_array_in_stream_order_and_keeps_it(gpu, torch, late_array):
    for consumer in (torch.cuda.default_stream(), torch.cuda.Stream()):
        with plugpu.Stream(gpu), torch.cuda.stream(consumer):
            ours = late_array(5)
            tensor = torch.from_dlpack(ours)
            assert tensor.data_ptr() == ours.address
            copy = torch.empty_like(tensor)
            torch.cuda._sleep(STALL_CYCLES)
            copy.copy_(tensor)
            del ours, tensor
            plugpu.Array.zeros(gpu, LENGTH).fill(6)
            assert copy.unique().tolist() == [5]
    kept_until_exit.append(torch.from_dlpack(plugpu.Array.zeros(gpu, 1)))


def test_cupy_shares_memory_both_ways(gpu, cupy, late_array):
    with plugpu.Stream(gpu) as stream:
        with cupy.cuda.Stream(non_blocking=True):
            ours = late_array(4)
            theirs = cupy.from_dlpack(ours)
            assert theirs.data.ptr == ours.address
            assert set(theirs.get().tolist()) == {4}
        # CuPy has destroyed that stream by now.
        del ours, theirs

        theirs = cupy.empty(LENGTH, dtype=cupy.float32)
        borrowed = plugpu.Array.from_dlpack(theirs)
        borrowed.fill(3)
        stream.synchronize()
    assert set(theirs.get().tolist()) == {3}
    kept_until_exit.append(borrowed)

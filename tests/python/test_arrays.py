"""Arrays, copies, random numbers and collectives, with NumPy."""

import array
import copy
import gc
import pickle
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import pytest

import plugpu
from values import array_of, values_of

# The first words of seed 42.
PHILOX_WORDS = [0x9CEAF053, 0x77F5493B, 0x12BF50AD, 0x5742B3D7]
UNIFORM = [(word >> 8) / 2**24 for word in PHILOX_WORDS]


def test_every_kind_of_array_gets_the_known_numbers(device):
    theirs, plain = numpy.empty(4, "float32"), array.array("f", [0] * 4)
    ours, words = plugpu.Array.empty(device, 4), plugpu.Array.empty(device, 4, numpy.uint32)
    for target in (theirs, plain, ours):
        plugpu.Generator(42).uniform(target)
    plugpu.Generator(42).bits(words)
    assert theirs.tolist() == plain.tolist() == values_of(ours) == UNIFORM
    assert values_of(words) == PHILOX_WORDS


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_a_draw_is_the_same_however_it_is_split_or_saved(device, dtype):
    whole, parts = numpy.empty(101, dtype), plugpu.Array.empty(device, 101, dtype)
    plugpu.Generator(7).normal(whole, 1, 2)
    generator = plugpu.Generator(7)
    generator.normal(parts.view(0, 33), 1, 2)
    pickle.loads(pickle.dumps(generator)).normal(parts.view(33, 68), mean=1, deviation=2)
    assert values_of(parts) == whole.tolist()


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_values_pickle_with_every_protocol_and_owners_with_none(cpu, protocol):
    generator, shape = plugpu.Generator(2**64 - 1, 5), plugpu.LaunchShape((2, 3), 4, 8)
    generator.offset = 7
    for again in copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it, protocol)):
        assert again(generator).save() == generator.save()
        assert {again(cpu), again(shape)} == {cpu, shape} and shape != plugpu.LaunchShape()
        with pytest.raises(TypeError):
            again(plugpu.Array.empty(cpu, 1))


def test_threads_that_share_a_generator_never_get_the_same_numbers():
    generator = plugpu.Generator(1)
    parts = [numpy.empty(10_000, "uint32") for _ in range(16)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(generator.bits, parts))
    assert generator.offset == 160_000
    assert len({part.tobytes() for part in parts}) == 16


@pytest.mark.parametrize("dtype, value", [
    ("int8", -128), ("uint64", 2**64 - 1), ("float16", 0.5), ("bool", True), ("complex64", 1 - 2j),
])
def test_fill_makes_a_value_of_each_type(device, dtype, value):
    ours = plugpu.Array.empty(device, 3, dtype)
    ours.fill(value)
    assert values_of(ours) == [value] * 3


def test_a_16_bit_value_is_rounded_once(cpu):
    for dtype, step in ("float16", 2**-10), ("bfloat16", 2**-7):
        ours = plugpu.Array.empty(cpu, 1, dtype)
        ours.fill(1 + step / 2 + 2**-40)
        assert ours.norm() == 1 + step


def test_numpy_sees_the_work_that_was_queued_on_a_plugpu_array(cpu):
    for share in (numpy.from_dlpack, numpy.asarray):
        with plugpu.Stream(cpu):
            ours = plugpu.Array.zeros(cpu, (1000, 500))
            for value in range(20):
                ours.fill(value)
            theirs = share(ours)
            assert theirs[-1, -1] == 19
        assert (theirs.ctypes.data, theirs.shape) == (ours.address, (1000, 500))
        assert (theirs.dtype, theirs.strides) == (numpy.float32, (2000, 4))


def test_pinned_memory_is_a_buffer_and_its_copies_are_queued(device):
    pinned = plugpu.Array.pinned(device, 3)
    plugpu.copy(pinned, array_of(device, [1, 2, 3]))
    assert memoryview(pinned).tolist() == numpy.from_dlpack(pinned).tolist() == [1, 2, 3]


def test_device_memory_is_no_buffer(gpu):
    with pytest.raises(BufferError, match="cuda:0"):
        numpy.asarray(plugpu.Array.zeros(gpu, 1))


def test_plugpu_memory_lives_as_long_as_anyone_uses_it(cpu):
    def live():
        cpu.synchronize()
        return cpu.memory_stats()["live_allocations"], cpu.trim()

    gc.collect()
    before = live()
    for keep in (numpy.from_dlpack, memoryview, lambda it: it.view(1, 1), plugpu.Array.from_dlpack,
                 lambda it: it.__dlpack__(), lambda it: it.__dlpack__(max_version=(1, 0))):
        kept = keep(plugpu.Array.zeros(cpu, 1 << 24))
        assert live() != before
        del kept
        assert live() == before


def test_a_weak_reference_ends_with_its_array(cpu):
    watched = weakref.ref(plugpu.Array.empty(cpu, 1))
    successor = plugpu.Array.empty(cpu, 1)
    assert watched() is None and weakref.ref(successor)() is successor


def test_numpy_memory_lives_as_long_as_plugpu_uses_it(cpu):
    theirs = numpy.full(16, 2, "float32")
    watched = weakref.ref(theirs)
    borrowed = plugpu.Array.from_dlpack(theirs)
    del theirs
    assert watched() is not None and borrowed.norm() == 8
    borrowed.fill(1)
    del borrowed
    cpu.synchronize()
    assert watched() is None


def test_an_array_comes_back_to_the_cpu_device_that_made_it():
    ours = plugpu.Array.zeros(plugpu.Device("cpu:1"), (4,))
    ours.fill(3)
    assert plugpu.Array.from_dlpack(ours).norm() == 6


def test_any_type_and_shape_can_be_imported():
    for dtype in ("int8", "uint64", "float16", "complex128"):
        for shape in ((), (0,), (3, 0, 2), (1, 5, 1), (1, 2, 3, 4), (1, 2, 3, 4, 5)):
            ours = plugpu.Array.from_dlpack(numpy.ones(shape, dtype))
            assert (ours.shape, ours.dtype) == (shape, dtype)
            again = numpy.asarray(plugpu.Array.empty(ours.device, shape, dtype))
            assert (again.shape, again.dtype) == (shape, dtype)


def test_an_array_with_gaps_is_refused_and_given_back():
    for use in (plugpu.Array.from_dlpack, plugpu.Generator(1).uniform):
        strided = numpy.ones((4, 4), "float32").T
        watched = weakref.ref(strided)
        with pytest.raises(plugpu.Error, match="not contiguous"):
            use(strided)
        del strided
        assert watched() is None


@pytest.mark.parametrize("kind, call", [
    (BufferError, lambda it: it.__dlpack__(stream=5)),
    (BufferError, lambda it: it.__dlpack__(copy=True)),
    (BufferError, lambda it: it.__dlpack__(dl_device=(2, 0))),
    (BufferError, lambda it: plugpu.copy(it, numpy.ones(2, ">f4"))),
    (BufferError, lambda it: plugpu.copy(it, numpy.ones(1, "<f4, >f4"))),
    (BufferError, lambda it: memoryview(plugpu.Array.empty(it.device, 1, "bfloat16"))),
    (OverflowError, lambda it: plugpu.Array.zeros(it.device, (-1,))),
    (OverflowError, lambda it: plugpu.Array.zeros(it.device, (2**40, 2**40))),
    (OverflowError, lambda it: plugpu.Array.zeros(it.device, 1, "int8").fill(128)),
    (OverflowError, lambda it: plugpu.Array.zeros(it.device, (0, 2**40, 2**40))),
    (OverflowError, lambda it: plugpu.Generator(-1)),
    (OverflowError, lambda it: it.view(-1, 1)),
    (OverflowError, lambda it: it.device.launch_shape(-1)),
    (OverflowError, lambda it: it.device.set_memory_limit(-1)),
    (OverflowError, lambda it: plugpu.broadcast([it], -1)),
    (OverflowError, lambda it: plugpu.LaunchShape(shared_memory=2**32)),
    (IndexError, lambda it: it.view(1, 2)),
    (TypeError, lambda it: plugpu.Array.zeros(it.device, 1, "float")),
    (TypeError, lambda it: plugpu.Array.zeros(it.device, 1, "int32").fill(0.5)),
    (TypeError, lambda it: plugpu.copy(it, numpy.ones(2, "int32"))),
    (TypeError, lambda it: plugpu.copy(it, [1.0, 2.0])),
    (TypeError, lambda it: plugpu.Array.zeros(it.device, 1, "int32").norm()),
    (TypeError, lambda it: plugpu.copy(it, None)),
    (TypeError, lambda it: plugpu.copy(numpy.empty(1, object), bytes(8))),
    (TypeError, lambda it: plugpu.Generator(1).uniform(numpy.ones(2, "int32"))),
    (ValueError, lambda it: plugpu.copy(it, numpy.ones(3, "float32"))),
    (ValueError, lambda it: plugpu.copy(bytes(8), it)),
    (ValueError, lambda it: plugpu.broadcast([it, numpy.frombuffer(bytes(8), "float32")])),
    (ValueError, lambda it: plugpu.all_reduce([it], "mean")),
    (ValueError, lambda it: plugpu.all_gather([it], [])),
    (plugpu.Error, lambda it: plugpu.all_reduce([])),
])
def test_bad_input_is_an_exception_and_changes_nothing(cpu, kind, call):
    ours = array_of(cpu, [1, 2])
    with pytest.raises(kind):
        call(ours)
    assert values_of(ours) == [1, 2]


def test_collectives_take_a_mix_of_devices_and_libraries(device):
    other = plugpu.Device("cpu:1")
    members = [array_of(device, [1, 5]), array_of(other, [2, 0]), numpy.array([4, 1], "float32")]
    gathered = [plugpu.Array.empty(device, 6) for _ in members]
    plugpu.all_gather(gathered, members)
    assert values_of(gathered[2]) == [1, 5, 2, 0, 4, 1]
    plugpu.all_reduce(members)
    assert members[2].tolist() == values_of(members[0]) == [7, 6]
    plugpu.reduce_scatter(members, gathered, "maximum")
    assert values_of(members[1]) == [2, 0]
    plugpu.broadcast(members, root=1)
    assert members[2].tolist() == [2, 0]
    plugpu.broadcast([numpy.frombuffer(bytes(8), "float32"), members[0]])
    assert values_of(members[0]) == [0, 0]


def test_the_numpy_example_runs(run_python):
    examples = Path(__file__).parents[2] / "examples/python"
    assert "NumPy sums plugpu's array: 6.0" in run_python(examples / "with_numpy.py")
    assert "cpu:0 [3. 3. 3. 3.]" in run_python(examples / "first_kernel.py")


def test_objects_inside_a_record_are_refused():
    with pytest.raises(TypeError, match="Python objects"):
        plugpu.copy(numpy.zeros(1, [("a", "O")]), bytes(8))
    plugpu.copy(numpy.zeros(1, [("O", "int64")]), bytes(8))


def test_a_view_of_a_view_does_not_hold_it(cpu):
    rest = plugpu.Array.zeros(cpu, 100_000)
    while rest.size > 1:
        rest = rest.view(1, rest.size - 1)
    assert rest.norm() == 0
    del rest  # A chain would overflow the stack here.


def test_a_long_chain_of_exchanges_ends_on_a_small_stack(run_python):
    assert run_python("-c", """
import threading, weakref, numpy, plugpu
def exchange():
    last = numpy.zeros(1)
    first = weakref.ref(last)
    for _ in range(5000):
        last = numpy.asarray(plugpu.Array.from_dlpack(last))
    del last
    print(first())
threading.stack_size(1 << 18)
threading.Thread(target=exchange).start()
""") == "None\n"


@pytest.mark.parametrize("work", ["copy", "draw"])
def test_the_host_s_work_on_pinned_memory_follows_queued_copies(cpu, cpu_module, work):
    with plugpu.Stream(cpu):
        flag, fives = plugpu.Array.zeros(cpu, 1, "int32"), plugpu.Array.empty(cpu, 1)
        first, second = plugpu.Array.pinned(cpu, 1), plugpu.Array.pinned(cpu, 1)
        numpy.asarray(first)[0] = 0
        release = threading.Timer(0.05, numpy.asarray(flag).fill, [1])
        fives.fill(5)
        cpu_module.kernel("spin").launch(plugpu.LaunchShape(), flag)
        release.start()
        plugpu.copy(first, fives)
        if work == "copy":
            plugpu.copy(second, first)
            assert numpy.asarray(second)[0] == 5
        else:
            plugpu.Generator(1).uniform(first)
            assert numpy.asarray(first)[0] < 1


def test_a_child_can_use_a_generator_that_a_thread_was_drawing_from(run_python):
    assert run_python("-W", "ignore", "-c", """
import os, signal, threading, numpy, plugpu
generator, values, drawn = plugpu.Generator(1), numpy.empty(1 << 18, "float32"), threading.Event()
def draw():
    while True:
        generator.uniform(values)
        drawn.set()
threading.Thread(target=draw, daemon=True).start()
for _ in range(3):
    drawn.clear()
    drawn.wait()
    if os.fork() == 0:
        signal.alarm(30)
        generator.uniform(values[:4])
        os._exit(0)
    print(os.wait()[1], end="")
""") == "000"

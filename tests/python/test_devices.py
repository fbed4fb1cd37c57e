"""Devices, streams, events, errors and waits."""

import ast
import ctypes
import itertools
import os
import pickle
import signal
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import pytest

import plugpu


def test_a_device_is_a_value_with_its_name_as_text(cpu):
    assert (str(cpu), repr(cpu)) == ("cpu:0", "plugpu.Device('cpu:0')")
    assert (cpu.backend, cpu.index) == ("cpu", 0)
    assert {cpu, plugpu.Device.parse("cpu:0"), pickle.loads(pickle.dumps(cpu))} == {cpu}
    assert cpu != "cpu:0" and cpu in plugpu.devices() and cpu not in plugpu.gpus()
    assert (cpu.info()["warp_size"], cpu.info()["kind"]) == (32, "cpu")
    assert cpu <= cpu < plugpu.Device("cpu:1") and not cpu > plugpu.Device("cpu:1")
    assert 0 < cpu.memory_info()["free"] < cpu.memory_info()["total"]
    assert isinstance(cpu.handle, ctypes.c_void_p)


def test_an_error_carries_its_status_also_between_processes():
    with pytest.raises(plugpu.Error, match="cpu:99") as caught:
        plugpu.Device("cpu:99")
    assert pickle.loads(pickle.dumps(caught.value)).status == "invalid_device"
    assert (plugpu.Error("mine").status, plugpu.Error("mine").vendor_code) == ("internal_error", 0)


def test_with_blocks_nest_and_restore_after_an_exception(cpu):
    other = plugpu.Device("cpu:1")
    stream = plugpu.Stream(other)
    with pytest.raises(KeyError), stream:
        with cpu, cpu:
            assert plugpu.Device("cpu") == cpu
        assert (plugpu.Device("cpu"), other.current_stream()) == (other, stream)
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(other.current_stream).result() == other.default_stream()
            with pytest.raises(RuntimeError, match="did not enter"):
                pool.submit(stream.__exit__).result()
        raise KeyError
    assert (plugpu.Device("cpu"), other.current_stream()) == (cpu, other.default_stream())
    with stream.as_current():
        assert (plugpu.Device("cpu"), other.current_stream()) == (cpu, stream)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_with_blocks_may_end_in_any_order_as_those_of_coroutines_do(cpu, order):
    other = plugpu.Device("cpu:1")
    first, second = plugpu.Stream(other), plugpu.Stream(other)
    blocks = dict(enumerate([first, other, second.as_current()]))
    for block in blocks.values():
        block.__enter__()
    for index in order:
        blocks.pop(index).__exit__(None, None, None)
        stream = second if 2 in blocks else first if 0 in blocks else other.default_stream()
        assert other.current_stream() == stream
        assert plugpu.Device("cpu") == (other if blocks.keys() & {0, 1} else cpu)


def test_a_stream_lives_while_it_is_current_or_anyone_has_it(cpu):
    for block in (plugpu.Stream, lambda device: plugpu.Stream(device).as_current()):
        with block(cpu):
            current = cpu.current_stream()
        assert current.is_done() and current != cpu.default_stream()
    adopted = plugpu.Stream.adopt(cpu, plugpu.Stream(cpu))
    assert adopted.is_done()
    with pytest.raises(ValueError, match="not on cpu:1"):
        plugpu.Stream.adopt(plugpu.Device("cpu:1"), adopted)

    watched = weakref.ref(plugpu.Stream(cpu).__enter__())
    assert cpu.current_stream() == watched()
    watched().__exit__()
    assert watched() is None


def test_handles_and_weak_references_lead_back(cpu, cpu_module):
    stream = plugpu.Stream(cpu)
    view = plugpu.Stream(cpu, stream.handle)
    assert (plugpu.Device(cpu.handle), view) == (cpu, stream)
    for it in (cpu, view, plugpu.Generator(1), plugpu.Event(cpu), plugpu.Graph(), cpu_module,
               cpu_module.kernel("spin")):
        assert weakref.ref(it)() is it
    for wrong in 1, ctypes.c_void_p():
        with pytest.raises(TypeError):
            plugpu.Device(wrong)
    with pytest.raises(plugpu.Error):
        plugpu.Device(stream.handle)
    del stream
    assert "destroyed" in repr(view)


def test_events_time_and_order_work(device):
    first, second = plugpu.Stream(device), plugpu.Stream(device)
    start, end = plugpu.Event.timed(device), plugpu.Event.timed(device)
    with first:
        start.record()
        array = plugpu.Array.zeros(device, 1 << 20)
        array.fill(1)
    end.record(first)
    second.wait(end)
    with second:
        assert array.norm() == 1 << 10
    assert plugpu.elapsed_milliseconds(start, end) > 0 and end.is_done() and first.is_done()


@pytest.mark.parametrize("wait", ["stream", "event", "device", "copy", "buffer", "numpy"])
def test_a_wait_lets_threads_run_and_ctrl_c_through(cpu, cpu_module, wait):
    flag = plugpu.Array.zeros(cpu, 1, "int32")
    raise_flag = numpy.asarray(flag)
    with plugpu.Stream(cpu) as stream:
        cpu_module.kernel("spin").launch(plugpu.LaunchShape(), flag)
        try:
            with pytest.raises(KeyboardInterrupt):
                threading.Timer(0.05, os.kill, [os.getpid(), signal.SIGINT]).start()
                {"stream": stream.synchronize,
                 "event": stream.record().synchronize,
                 "device": cpu.synchronize,
                 "copy": lambda: plugpu.copy(bytearray(4), flag),
                 "buffer": lambda: memoryview(flag),
                 "numpy": lambda: numpy.asarray(flag)}[wait]()
            assert not stream.is_done()
        finally:
            raise_flag[0] = 1
    cpu.synchronize()
    assert stream.is_done()


@pytest.mark.parametrize("read", [numpy.asarray, numpy.from_dlpack, memoryview, plugpu.Array.norm])
def test_whatever_reads_an_array_reports_a_failed_kernel_once(cpu, cpu_module, read):
    with plugpu.Stream(cpu):
        array = plugpu.Array.zeros(cpu, 1)
        cpu_module.kernel("fail").launch(plugpu.LaunchShape())
        with pytest.raises(plugpu.Error, match="__trap"):
            read(array)
        assert numpy.asarray(array).tolist() == [0]


def test_a_lost_device_gives_its_status_and_others_go_on(run_python, built):
    assert run_python(Path(__file__).with_name("lost_device.py"),
                      PLUGPU_PLUGIN_PATH=built("FAKE_PLUGIN_FOLDER")) == "device_lost\n" * 6


def test_work_on_another_library_s_stream_can_be_captured_and_interrupted(run_python, built):
    folders = filter(None, [built("STANDIN_CUDA_FOLDER"), os.environ.get("LD_LIBRARY_PATH")])
    assert run_python(Path(__file__).with_name("on_foreign_stream.py"),
                      LD_LIBRARY_PATH=":".join(folders)) == "interrupted\n"


def test_the_statistics_follow_an_array(device, tmp_path):
    before = device.memory_stats()["live_bytes"]
    array = plugpu.Array.empty(device, 1 << 20, "uint8")
    assert device.memory_stats()["live_bytes"] == before + array.nbytes
    before = device.pinned_memory_stats()["live_bytes"]
    pinned = plugpu.Array.pinned(device, 1024, "uint8")
    assert device.pinned_memory_stats()["live_bytes"] == before + pinned.nbytes
    device.write_memory_snapshot(tmp_path / "snapshot")
    assert pickle.loads((tmp_path / "snapshot").read_bytes())["segments"]
    device.set_memory_limit(1 << 20)
    with pytest.raises(plugpu.Error) as caught:
        plugpu.Array.empty(device, 1 << 28)
    device.set_memory_limit(None)
    assert caught.value.status == "out_of_memory"


def test_the_doctor_reports_the_cpu():
    rows = {row["name"]: row for row in plugpu.doctor()["backends"]}
    assert (rows["cpu"]["status"], rows["cpu"]["device_count"]) == ("ok", 2)


def test_the_interpreter_exits_cleanly_with_things_in_every_state(run_python):
    assert run_python(Path(__file__).with_name("exit_in_use.py")) == ""


def test_the_stubs_have_every_name_and_each_has_a_docstring():
    def public(names):
        return {name for name in names if not name.startswith("_")}

    def names_in(node):
        return public(getattr(it, "name", None) or getattr(getattr(it, "target", 0), "id", "_")
                      for it in node.body)

    stubs = ast.parse((plugpu.prefix() / "_native.pyi").read_text())
    assert names_in(stubs) | {"prefix"} == public(plugpu.__all__)
    for node in stubs.body:
        if isinstance(node, ast.ClassDef) and node.name != "Error":
            members = vars(getattr(plugpu, node.name))
            assert names_in(node) == public(members)
            methods = [members[name] for name in public(members) if callable(members[name])]
            assert [it for it in methods if "\n\n" not in it.__doc__] == []
            assert [name for name in public(members) if not callable(members[name])
                    and (members[name].__doc__ or "(self)").startswith("(self)")] == []

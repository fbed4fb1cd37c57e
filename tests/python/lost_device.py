"""Loses a fake device, and prints the status of each way to wait for it."""

import ctypes

import numpy

import plugpu


class FakeTable(ctypes.Structure):
    _fields_ = [
        ("struct_size", ctypes.c_uint32), ("reserved", ctypes.c_uint32), ("fail", ctypes.c_void_p),
        ("lose_device", ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_int32,
                                         ctypes.c_void_p)),
    ]


def lose(device):
    core = ctypes.CDLL("libplugpu.so.1")  # The package has loaded it.
    core.plugpu_backend_get.restype = ctypes.c_void_p
    table, instance = ctypes.POINTER(FakeTable)(), ctypes.c_void_p()
    assert core.plugpu_backend_extension(
        ctypes.c_void_p(core.plugpu_backend_get(b"fake")), b"plugpu.fake/1", ctypes.byref(table),
        ctypes.byref(instance)) == 0
    assert table.contents.lose_device(instance, device.index, None) == 0


fake = plugpu.Device("fake:0")
with plugpu.Stream(fake) as stream:
    array, pinned = plugpu.Array.zeros(fake, 4), plugpu.Array.pinned(fake, 4)
    lose(fake)
    for wait in (stream.synchronize, fake.synchronize, array.norm, lambda: memoryview(pinned),
                 lambda: numpy.asarray(pinned), lambda: plugpu.copy(bytearray(16), array)):
        try:
            wait()
        except plugpu.Error as error:
            print(error.status)
assert plugpu.Array.zeros(plugpu.Device("cpu"), 4).norm() == 0

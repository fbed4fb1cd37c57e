"""A small Python face on plugpu's C API, through ctypes, with DLPack both ways.

libplugpu.so.1 must be where the dynamic linker looks, such as in LD_LIBRARY_PATH.
"""

from __future__ import annotations

import ctypes
import math
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_float, c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any

import capsules

_library = ctypes.CDLL("libplugpu.so.1")

_CPU, _CUDA = 1, 2  # DLDeviceType
_FLOAT32 = (2, 32, 1)  # DLDataType
_READ_ONLY = 1  # PLUGPU_TENSOR_READ_ONLY
# Values of __dlpack__'s `stream` that are no pointers.
_UNORDERED, _CUDA_DEFAULT_STREAM, _CUDA_THREAD_STREAM = -1, 1, 2


class _ErrorInfo(ctypes.Structure):
    _fields_ = [
        ("struct_size", c_uint32), ("status", c_int32), ("vendor_code", c_int32),
        ("reserved", c_uint32), ("operation", c_char_p), ("message", c_char_p),
    ]


class _TensorInfo(ctypes.Structure):
    _fields_ = [
        ("struct_size", c_uint32), ("flags", c_uint32), ("device", c_void_p), ("data", c_void_p),
        ("size", c_uint64), ("shape", ctypes.POINTER(ctypes.c_int64)), ("rank", c_int32),
        ("type_code", ctypes.c_uint8), ("type_bits", ctypes.c_uint8),
        ("type_lanes", ctypes.c_uint16),
    ]


class _MemoryStats(ctypes.Structure):
    """The library fills as much of a record as the caller knows, so this one can stop early."""

    _fields_ = [
        ("struct_size", c_uint32), ("reserved", c_uint32), ("live_bytes", c_uint64),
        ("peak_live_bytes", c_uint64), ("reserved_bytes", c_uint64),
    ]


_library.plugpu_last_error.restype = ctypes.POINTER(_ErrorInfo)
_library.plugpu_status_name.restype = c_char_p
_library.plugpu_device_to_string.restype = c_char_p


class Error(RuntimeError):
    """A failed call. `status` is a name such as "out_of_memory"."""

    def __init__(self, status: int) -> None:
        super().__init__(_library.plugpu_last_error().contents.message.decode(errors="replace"))
        self.status: str = _library.plugpu_status_name(status).decode()


def _call(name: str, *arguments: object) -> None:
    if status := getattr(_library, f"plugpu_{name}")(*arguments):
        raise Error(status)


def _pointer_from(name: str, *arguments: object) -> c_void_p:
    pointer = c_void_p()
    _call(name, *arguments, byref(pointer))
    return pointer


def _destroy_with(owner: object, name: str, handle: c_void_p) -> None:
    # At exit another runtime may still use the thing, and the process takes it along anyway.
    weakref.finalize(owner, getattr(_library, f"plugpu_{name}"), handle).atexit = False


def _unsigned(value: int, name: str) -> c_uint64:
    if not 0 <= value < 2**64:
        raise OverflowError(f"{name} {value} does not fit 64 unsigned bits")
    return c_uint64(value)


class Device:
    def __init__(self, handle: c_void_p) -> None:
        self.handle = handle

    @staticmethod
    def parse(text: str) -> Device:
        return Device(_pointer_from("device_parse", text.encode()))

    def __str__(self) -> str:
        return str(_library.plugpu_device_to_string(self.handle).decode())

    def synchronize(self) -> None:
        _call("device_synchronize", self.handle)

    def current_stream(self) -> Stream:
        return Stream(self, _pointer_from("device_current_stream", self.handle))

    def trim(self) -> int:
        """Gives cached memory back, so that another runtime can have it. Returns what is left."""
        _call("device_trim", self.handle)
        stats = _MemoryStats(ctypes.sizeof(_MemoryStats))
        _call("device_memory_stats", self.handle, byref(stats))
        return int(stats.reserved_bytes)

    def native_context(self) -> int:
        return _pointer_from("device_native_context", self.handle).value or 0

    def dlpack_device(self) -> tuple[int, int]:
        kind, index = c_int32(), c_int32()
        _call("device_to_dlpack", self.handle, byref(kind), byref(index))
        return kind.value, index.value


class Stream:
    _adopted: weakref.WeakValueDictionary[tuple[str, int], Stream] = weakref.WeakValueDictionary()

    def __init__(self, device: Device, handle: c_void_p) -> None:
        self.device = device
        self.handle = handle

    @staticmethod
    def create(device: Device) -> Stream:
        return Stream._own(device, _pointer_from("stream_create", device.handle, 0))

    @staticmethod
    def adopt(device: Device, native: int) -> Stream:
        """Wraps another runtime's stream, which must outlive the result."""
        key = (str(device), native)
        stream = Stream._adopted.get(key)
        if stream is None:
            handle = _pointer_from("stream_adopt", device.handle, c_void_p(native))
            stream = Stream._adopted[key] = Stream._own(device, handle)
        return stream

    @staticmethod
    def _own(device: Device, handle: c_void_p) -> Stream:
        stream = Stream(device, handle)
        _destroy_with(stream, "stream_destroy", handle)
        return stream

    def native(self) -> int:
        return _pointer_from("stream_native", self.handle).value or 0

    def synchronize(self) -> None:
        _call("stream_synchronize", self.handle)

    @contextmanager
    def as_current(self) -> Iterator[None]:
        """Sends this thread's work on the device here, for one `with` block."""
        original = self.device.current_stream()
        _call("stream_make_current", self.handle)
        try:
            yield
        finally:
            _call("stream_make_current", original.handle)


class Array:
    """A contiguous array on a device. It can be of any type; the arithmetic is for float32."""

    def __init__(self, info: _TensorInfo) -> None:
        self._info = info
        self.device = Device(c_void_p(info.device))
        self.address: int = info.data or 0
        self.shape = tuple(info.shape[axis] for axis in range(info.rank))

    @staticmethod
    def zeros(device: Device, shape: Sequence[int]) -> Array:
        lengths = (ctypes.c_int64 * len(shape))(*(_unsigned(n, "the length").value for n in shape))
        size = _unsigned(math.prod(shape) * ctypes.sizeof(c_float), "the size")
        memory = _pointer_from("memory_allocate_zeroed", device.handle, size)
        array = Array(_TensorInfo(
            ctypes.sizeof(_TensorInfo), 0, device.handle, memory, size, lengths, len(shape),
            *_FLOAT32,
        ))
        _destroy_with(array, "memory_free_async", memory)
        return array

    @staticmethod
    def from_dlpack(producer: Any) -> Array:
        """Shares the producer's memory, whose pending work the current stream will wait for."""
        kind, index = producer.__dlpack_device__()
        device = Device(_pointer_from("device_from_dlpack", int(kind), index))
        stream = None
        expected = None  # DLPack has one name for all CPU devices.
        if (kind := device.dlpack_device()[0]) != _CPU:
            expected = device.handle
            default_stream = _CUDA_DEFAULT_STREAM if kind == _CUDA else 0
            stream = device.current_stream().native() or default_stream
        try:
            capsule = producer.__dlpack__(stream=stream, max_version=(1, 1))
        except TypeError:
            capsule = producer.__dlpack__(stream=stream)

        with capsules.consume(capsule) as (form, managed):
            name = "dlpack_import" if form is capsules.VERSIONED else "dlpack_import_legacy"
            tensor = _pointer_from(name, managed, expected, _READ_ONLY)
        info = _TensorInfo(ctypes.sizeof(_TensorInfo))
        _call("tensor_get_info", tensor, byref(info))
        array = Array(info)
        _destroy_with(array, "tensor_destroy", tensor)
        return array

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device.dlpack_device()

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError(f"the array can only be shared as it is, on {self.device}")
        form, name = capsules.VERSIONED, "dlpack_export"
        if max_version is None or max_version[0] < 1:
            form, name = capsules.LEGACY, "dlpack_export_legacy"
        try:
            consumer = self._consumer_stream(stream)
            managed = _pointer_from(name, byref(self._info), consumer and consumer.handle)
        except Error as error:
            raise BufferError(str(error)) from error
        return capsules.offer(form, managed)

    def _consumer_stream(self, stream: int | None) -> Stream | None:
        """None makes the host wait, which suits any consumer."""
        kind = self.__dlpack_device__()[0]
        if stream == _UNORDERED:
            return self.device.current_stream()
        if stream is not None and (kind == _CPU or stream < 0):
            raise BufferError(f"{stream} is no stream of {self.device}")
        if kind == _CPU or stream == _CUDA_THREAD_STREAM:
            return None
        if stream is None or stream == _CUDA_DEFAULT_STREAM:
            stream = 0
        # The consumer may destroy its stream before the tensor, so this adoption ends with the
        # call unless the host holds one too.
        return Stream.adopt(self.device, stream)

    def fill(self, value: float) -> None:
        pattern = c_float(value)
        _call("fill", *self._writable_floats(), byref(pattern), c_size_t(ctypes.sizeof(pattern)))

    def norm(self) -> float:
        norm = ctypes.c_double()
        _call("norm_f32", *self._floats(), byref(norm))
        return norm.value

    def _floats(self) -> tuple[c_void_p, c_void_p, c_size_t]:
        if (self._info.type_code, self._info.type_bits, self._info.type_lanes) != _FLOAT32:
            raise TypeError("the array is not of float32")
        return self.device.handle, c_void_p(self.address), c_size_t(math.prod(self.shape))

    def _writable_floats(self) -> tuple[c_void_p, c_void_p, c_size_t]:
        if self._info.flags & _READ_ONLY:
            raise ValueError("the array is read-only")
        return self._floats()


class Generator:
    """Draws the same numbers from a seed on every device."""

    def __init__(self, seed: int) -> None:
        self._state = (c_uint64 * 6)()  # plugpu_generator
        _call("generator_init", self._state, _unsigned(seed, "the seed"), c_uint64(0))

    def uniform(self, array: Array, low: float = 0.0, high: float = 1.0) -> None:
        values = array._writable_floats()
        _call("generator_uniform_f32", self._state, *values, c_float(low), c_float(high))

"""Devices, streams, memory, random numbers and kernels on NVIDIA, AMD and the CPU.

    >>> import numpy, plugpu
    >>> values = numpy.empty(2, "float32")
    >>> plugpu.Generator(42).uniform(values)

It is a binding of the device layer, and no array library: it works on the arrays of others.
"""

from pathlib import Path as _Path

from ._native import (
    Array, Device, Error, Event, Generator, Graph, Kernel, LaunchShape, Module, Stream,
    __version__, add_plugin_folder, all_gather, all_reduce, broadcast, copy, default_device,
    device_for_local_rank, devices, doctor, elapsed_milliseconds, gpus, reduce_scatter, set_setting,
)

__all__ = [
    "Array", "Device", "Error", "Event", "Generator", "Graph", "Kernel", "LaunchShape", "Module",
    "Stream", "__version__", "add_plugin_folder", "all_gather", "all_reduce", "broadcast", "copy",
    "default_device", "device_for_local_rank", "devices", "doctor", "elapsed_milliseconds",
    "gpus", "prefix", "reduce_scatter", "set_setting",
]


def prefix() -> _Path:
    """The folder with bin/, include/ and lib/, for CMAKE_PREFIX_PATH or to link an extension."""
    return _Path(__file__).parent

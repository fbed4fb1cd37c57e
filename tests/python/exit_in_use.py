"""Ends with tensors lent, borrowed, untaken and waiting for queued work, and threads in calls."""

import threading

import numpy

import plugpu

cpu = plugpu.Device.parse("cpu")
lent = numpy.from_dlpack(plugpu.Array.zeros(cpu, (8,)))
borrowed = plugpu.Array.from_dlpack(numpy.zeros(8))
untaken = plugpu.Array.zeros(cpu, (8,)).__dlpack__()


def work_for_ever() -> None:
    while True:
        plugpu.Array.zeros(cpu, 1000).norm()


for _ in range(4):
    threading.Thread(target=work_for_ever, daemon=True).start()

stream = plugpu.Stream.create(cpu)
with stream.as_current():
    for _ in range(8):
        plugpu.Generator(1).uniform(plugpu.Array.from_dlpack(numpy.empty(1 << 22, numpy.float32)))

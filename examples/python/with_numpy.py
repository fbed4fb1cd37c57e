"""plugpu and NumPy work on each other's arrays, with no copy."""

import numpy

import plugpu

theirs = numpy.zeros((2, 3), dtype=numpy.float32)
borrowed = plugpu.Array.from_dlpack(theirs)
plugpu.Generator(42).uniform(borrowed)
borrowed.device.synchronize()
print("plugpu drew into NumPy's array:", theirs, sep="\n")

ours = plugpu.Array.zeros(plugpu.Device.parse("cpu"), (4,))
ours.fill(1.5)
print("NumPy sums plugpu's array:", numpy.from_dlpack(ours).sum())

import numpy

import plugpu


def values_of(array):
    values = numpy.empty(array.shape, array.dtype)
    plugpu.copy(values, array)
    return values.tolist()


def array_of(device, values, dtype="float32"):
    array = plugpu.Array.empty(device, len(values), dtype)
    plugpu.copy(array, numpy.array(values, dtype))
    return array

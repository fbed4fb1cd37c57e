// The kernels of a small network, as a runtime would write them. T is float, half or nv_bfloat16.
#include <plugpu/kernel.cuh>

#include "convolution.cuh"
#include "dropout.cuh"
#include "histogram.cuh"
#include "layer_norm.cuh"
#include "product.cuh"
#include "scan.cuh"
#include "softmax.cuh"

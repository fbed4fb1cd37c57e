#include <plugpu/kernel.cuh>

__device__ int base = BASE;

#include "times.cuh"

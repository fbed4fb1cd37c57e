#include <plugpu/kernel.cuh>

// Right for a block of 64 threads, and for no larger one.
__global__ void reverse(int* values) {
  __shared__ int tile[64];
  tile[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  const int taken = tile[blockDim.x - 1 - threadIdx.x];
  values[threadIdx.x] = taken;
}

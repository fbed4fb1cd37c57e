#ifndef BLOCK_REDUCE_CUH
#define BLOCK_REDUCE_CUH

template <class Combine>
__device__ float warp_reduce(float value, Combine combine) {
  for (int step = warpSize / 2; step > 0; step /= 2) {
    value = combine(value, __shfl_xor_sync(0xffffffff, value, step));
  }
  return value;
}

// Gives the result to every thread of a block of whole warps.
template <class Combine>
__device__ float block_reduce(float value, float identity, Combine combine) {
  __shared__ float of_warps[1024 / PLUGPU_WARP_SIZE];
  const unsigned lane = threadIdx.x % warpSize;
  value = warp_reduce(value, combine);
  __syncthreads();  // An earlier call may still be reading.
  if (lane == 0) {
    of_warps[threadIdx.x / warpSize] = value;
  }
  __syncthreads();
  return warp_reduce(lane < blockDim.x / warpSize ? of_warps[lane] : identity, combine);
}

__device__ inline float block_sum(float value) {
  return block_reduce(value, 0, [](float a, float b) { return a + b; });
}

__device__ inline float block_max(float value) {
  return block_reduce(value, -INFINITY, [](float a, float b) { return fmaxf(a, b); });
}

#endif

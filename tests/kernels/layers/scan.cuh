__device__ inline float warp_scan(float value) {
  for (unsigned step = 1; step < warpSize; step *= 2) {
    const float before = __shfl_up_sync(0xffffffff, value, step);
    if (threadIdx.x % warpSize >= step) {
      value += before;
    }
  }
  return value;
}

// The running sums of each row, with a block of whole warps for a row.
template <class T>
__global__ void scan(T* to, const T* from, int columns) {
  __shared__ float of_warps[PLUGPU_WARP_SIZE];
  const unsigned lane = threadIdx.x % warpSize;
  const unsigned warp = threadIdx.x / warpSize;
  const unsigned warps = blockDim.x / warpSize;
  const size_t start = size_t{blockIdx.x} * columns;

  float carried = 0;
  for (int first = 0; first < columns; first += blockDim.x) {
    const int column = first + threadIdx.x;
    const float within = warp_scan(column < columns ? float(from[start + column]) : 0);
    if (lane == warpSize - 1) {
      of_warps[warp] = within;
    }
    __syncthreads();
    if (warp == 0) {
      of_warps[lane] = warp_scan(lane < warps ? of_warps[lane] : 0);
    }
    __syncthreads();
    if (column < columns) {
      to[start + column] = carried + (warp == 0 ? 0 : of_warps[warp - 1]) + within;
    }
    carried += of_warps[warps - 1];
    __syncthreads();
  }
}

// For a grid of 2 x 3 x 2 blocks of 5 x 4 x 6 threads, with an int of dynamic memory for each.
extern "C" __global__ void blocks(int* outcomes) {
  const dim3 grid = gridDim;
  const uint3 block = blockIdx;
  const auto x = threadIdx.x;
  static_assert(std::is_same_v<decltype(x), const unsigned>);
  EXPECT(grid.x == 2 && grid.y == 3 && grid.z == 2);
  EXPECT(blockDim.x == 5 && blockDim.y == 4 && blockDim.z == 6);
  EXPECT(block.x < 2 && block.y < 3 && block.z < 2);

  constexpr int threads = 120;
  const int own = x + 5 * (threadIdx.y + 4 * threadIdx.z);
  const int tag = 1000 * (block.x + 2 * (block.y + 3 * block.z));
  __shared__ int fixed[threads];
  extern __shared__ int dynamic[];
  fixed[own] = tag + own;
  dynamic[own] = tag - own;
  __syncthreads();
  const int other = threads - 1 - own;
  EXPECT(fixed[other] == tag + other && dynamic[other] == tag - other);

  // Warps are cut from the threads in that order.
  EXPECT(__shfl_sync(__activemask(), own, 0) == own / warpSize * warpSize);

  EXPECT(__syncthreads_count(own % 3 == 0) == threads / 3);
  EXPECT(__syncthreads_and(own < threads) != 0);
  EXPECT(__syncthreads_and(own != 77) == 0);
  EXPECT(__syncthreads_or(own == 77) != 0);
  EXPECT(__syncthreads_or(own == threads) == 0);
}

// A mask of 32 bits for the lanes of a warp's half that `pattern` has, as a ballot gives it.
__device__ inline unsigned long long in_each_half(unsigned pattern) {
  return warpSize == 64 ? pattern * 0x100000001ULL : pattern;
}

// For a block of 128 threads.
extern "C" __global__ void warps(int* outcomes) {
  constexpr unsigned all = 0xffffffff;
  constexpr int size = PLUGPU_WARP_SIZE;
  const int own = threadIdx.x;
  const int lane = own % size;
  EXPECT(warpSize == size);
  EXPECT(__activemask() == in_each_half(all));

  EXPECT(__shfl_sync(all, own, 5) == own - lane + 5);
  EXPECT(__shfl_sync(all, own, lane + 1) == own - lane + (lane + 1) % size);
  EXPECT(__shfl_up_sync(all, own, 3) == (lane >= 3 ? own - 3 : own));
  EXPECT(__shfl_down_sync(all, own, 3) == (lane + 3 < size ? own + 3 : own));
  EXPECT(__shfl_xor_sync(all, own, size - 1) == (own ^ (size - 1)));
  EXPECT(__shfl_xor_sync(in_each_half(all), own, 1) == (own ^ 1));

  // A width cuts the warp into parts. Only xor reaches out of its part, and only backwards.
  EXPECT(__shfl_sync(all, own, 0, 32) == own / 32 * 32);
  EXPECT(__shfl_sync(all, own, 11, 8) == own / 8 * 8 + 3);
  EXPECT(__shfl_up_sync(all, own, 2, 8) == (own % 8 >= 2 ? own - 2 : own));
  EXPECT(__shfl_down_sync(all, own, 2, 8) == (own % 8 < 6 ? own + 2 : own));
  EXPECT(__shfl_xor_sync(all, own, 8, 8) == (own & ~8));

  EXPECT(__shfl(own, 2) == own - lane + 2);
  EXPECT(__shfl_up(own, 1) == (lane == 0 ? own : own - 1));
  EXPECT(__shfl_down(own, 1) == (lane == size - 1 ? own : own + 1));
  EXPECT(__shfl_xor(own, 4) == (own ^ 4));

  const int other = own ^ 1;
  EXPECT(__shfl_xor_sync(all, own + 0x1p-40, 1) == other + 0x1p-40);
  EXPECT(__shfl_xor_sync(all, own * -0x100000001L, 1) == other * -0x100000001L);
  EXPECT(__shfl_xor_sync(all, half(own), 1) == half(other));
  EXPECT(__shfl_xor_sync(all, make_bfloat162(own, -own), 1) == make_bfloat162(other, -other));
  EXPECT(__shfl_xor_sync(all, make_int3(0, 0, own), 1).z == other);

  EXPECT(__ballot_sync(all, lane % 4 == 1) == in_each_half(0x22222222));
  EXPECT(__ballot(lane == size - 1) == 1ULL << (size - 1));
  EXPECT(__any_sync(all, lane == size - 1) != 0);
  EXPECT(__any_sync(all, own == 3) == (own < size));
  EXPECT(__all_sync(all, own != 127) == (own < 128 - size));
  EXPECT(__any(lane == size) == 0);
  EXPECT(__all(lane < size) != 0);

  EXPECT(__match_any_sync(all, lane % 2) == in_each_half(0x55555555U << lane % 2));
  EXPECT(__reduce_add_sync(all, lane) == size * (size - 1) / 2);
  EXPECT(__reduce_min_sync(all, 5 - lane) == 6 - size);
  EXPECT(__reduce_max_sync(all, unsigned(5 - lane)) == UINT_MAX);

  // Only some lanes, named by a ballot.
  const auto odd = __ballot_sync(all, lane % 2 == 1);
  if (lane % 2 == 1) {
    EXPECT(__shfl_xor_sync(odd, own, 2) == (own ^ 2));
    EXPECT(__ballot_sync(odd, 1) == odd);
    EXPECT(__all_sync(odd, lane % 2) != 0);
    EXPECT(__reduce_add_sync(odd, 1) == size / 2);
    EXPECT(__reduce_max_sync(odd, -lane) == -1);
  }
  __syncwarp();

  // Named by a mask of 32 bits, which at width 64 is of the caller's own half.
  if (lane % 32 < 16) {
    EXPECT(__shfl_xor_sync(0xffff, own, 8) == (own ^ 8));
    EXPECT(__popcll(__ballot_sync(0xffff, 1)) == 16);
  }

  __shared__ int board[128];
  board[own] = -own;
  __syncwarp();
  EXPECT(board[own ^ (size - 1)] == -(own ^ (size - 1)));

  // The last steps of a reduction that takes a warp to have 32 lanes.
  if (own < 32) {
    int sum = own;
    for (int step = 16; step > 0; step /= 2) {
      sum += __shfl_down_sync(all, sum, step);
    }
    EXPECT(own != 0 || sum == 496);
  }
}

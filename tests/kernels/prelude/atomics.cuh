// Whether `change`, which gives the value that it found, turns `before` into `after`.
template <class T, class Change>
__device__ bool turns(T before, T after, Change change) {
  __shared__ T cell;
  cell = before;
  return change(&cell) == before && cell == after;
}
#define TURNS(T, before, function, after, ...) \
  turns<T>(before, after, [](T* cell) { return function(cell, __VA_ARGS__); })

// As many sources have it, for GPUs that lack one. It takes the place of the prelude's.
__device__ inline float atomicMax(float* address, float value) {
  return __int_as_float(atomicMax(reinterpret_cast<int*>(address), __float_as_int(value)));
}

// For one thread.
extern "C" __global__ void atomics(int* outcomes) {
  using Wide = unsigned long long;
  EXPECT(TURNS(int, 5, atomicAdd, -2, -7) && TURNS(unsigned, 5, atomicSub, ~1U, 7));
  EXPECT(TURNS(Wide, UINT_MAX, atomicAdd, 1ULL << 32, 1));
  EXPECT(TURNS(float, 1, atomicAdd, 1.5F, 0.5F) && TURNS(double, 1, atomicAdd, 1.5, 0.5));
  EXPECT(TURNS(int, 1, atomicMin, -1, -1) && TURNS(unsigned, 1, atomicMin, 1, ~0U));
  EXPECT(TURNS(long long, 1, atomicMax, 1, -1LL) && TURNS(Wide, 1, atomicMax, ~0ULL, ~0ULL));
  EXPECT(TURNS(int, 12, atomicAnd, 8, 10) && TURNS(unsigned, 12, atomicOr, 14, 10));
  EXPECT(TURNS(Wide, 12, atomicXor, 6, 10) && TURNS(float, 1, atomicExch, 2, 2.0F));
  EXPECT(TURNS(unsigned, 2, atomicInc, 3, 3) && TURNS(unsigned, 3, atomicInc, 0, 3));
  EXPECT(TURNS(unsigned, 2, atomicDec, 1, 3) && TURNS(unsigned, 0, atomicDec, 3, 3));
  EXPECT(TURNS(unsigned, 9, atomicInc, 0, 3) && TURNS(unsigned, 9, atomicDec, 3, 3));
  EXPECT(TURNS(int, 1, atomicCAS, 2, 1, 2) && TURNS(Wide, 1, atomicCAS, 1, 3, 2));
  EXPECT(TURNS(int, 1, atomicAdd_block, 3, 2) && TURNS(int, 1, atomicMax_system, 2, 2));
  EXPECT(TURNS(half, 1, ::atomicAdd, 3, half(2)) && TURNS(float, 1, atomicMax, 2, 2.0F));
}

struct Totals {
  unsigned finished;
  int least;
  unsigned long long count;
  double of_doubles;
  float of_floats;
  half of_halves[2];
  nv_bfloat162 of_pairs;
};
__device__ Totals totals;

// For 32 blocks of 64 threads, once. The block that finishes last checks what all have added.
extern "C" __global__ void contended_atomics(int* outcomes) {
  const int own = blockIdx.x * blockDim.x + threadIdx.x;
  for (int turn = 0; turn < 100; ++turn) {
    atomicAdd(&totals.count, 1);
    atomicAdd(&totals.of_doubles, 0.5);
    atomicAdd(&totals.of_floats, 0.25F);
  }
  atomicMin(&totals.least, -own);
  atomicAdd(&totals.of_halves[own % 2], half(1 + own % 2));
  if (own % 8 == 0) {
    atomicAdd(&totals.of_pairs, make_bfloat162(1, -1));
  }
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0 && atomicInc(&totals.finished, gridDim.x) == gridDim.x - 1) {
    __threadfence();
    EXPECT(totals.count == 204800 && totals.least == -2047);
    EXPECT(totals.of_doubles == 102400 && totals.of_floats == 51200);
    EXPECT(float(totals.of_halves[0]) == 1024 && float(totals.of_halves[1]) == 2048);
    EXPECT(totals.of_pairs == make_bfloat162(256, -256));
  }
}

// Sums of squares, for any type of value.
#ifndef PLUGPU_GPU_KERNELS_SUM_CUH
#define PLUGPU_GPU_KERNELS_SUM_CUH

#ifndef PLUGPU_GPU_KERNELS_VECTOR_CUH
#include "vector.cuh"
#endif

namespace plugpu {
namespace cuda_hip {
namespace kernels {

// Note [Repeatable sums]
// Which thread adds an element, and when, follows from its index alone. Alignment only decides how
// four neighbours are loaded, and the zeros that pad the last tile change no sum.

struct LoadAligned {
  template <class T>
  __device__ Vector<T> operator()(const T* values, u64 index) const {
    return *reinterpret_cast<const Vector<T>*>(values + index);
  }
};

struct LoadPadded {
  u64 count;

  template <class T>
  __device__ T one(const T* values, u64 index) const {
    return index < count ? values[index] : T{};
  }
  template <class T>
  __device__ Vector<T> operator()(const T* values, u64 index) const {
    return {one(values, index), one(values, index + 1), one(values, index + 2),
            one(values, index + 3)};
  }
};

__device__ inline double add_squares(double sum, double x, double y, double z, double w) {
  return fma(w, w, fma(z, z, fma(y, y, fma(x, x, sum))));
}

template <class Terms, class Load>
__device__ inline double add_tile(double sum, const SumSquaresArguments& job, Terms term, u64 start,
                                  Load load) {
  using Stored = typename Terms::Stored;
  constexpr u32 stride = sum_threads * words_per_vector;
  const u64 first = start + threadIdx.x * words_per_vector;

  // All loads go first, to keep enough of them in flight.
  Vector<Stored> loaded[sum_vectors_per_thread];
#pragma unroll
  for (u32 step = 0; step < sum_vectors_per_thread; ++step) {
    loaded[step] = load(static_cast<const Stored*>(job.a), first + step * stride);
  }
#pragma unroll
  for (u32 step = 0; step < sum_vectors_per_thread; ++step) {
    const Vector<Stored> a = loaded[step];
    if (job.b == nullptr) {
      sum = add_squares(sum, term(a.x), term(a.y), term(a.z), term(a.w));
    } else {
      const Vector<Stored> b = load(static_cast<const Stored*>(job.b), first + step * stride);
      sum = add_squares(sum, term(a.x, b.x), term(a.y, b.y), term(a.z, b.z), term(a.w, b.w));
    }
  }
  return sum;
}

// `term` gives what is to be squared, from one Terms::Stored or from two.
template <class Terms>
__device__ inline void sum_squares(const SumSquaresArguments& job, Terms term) {
  __shared__ double sums[sum_threads];

  const bool aligned =
      (address_of(job.a) | address_of(job.b)) % alignof(Vector<typename Terms::Stored>) == 0;
  double sum = 0;
  for (u64 start = u64{blockIdx.x} * sum_tile_length; start < job.count;
       start += u64{gridDim.x} * sum_tile_length) {
    if (aligned && job.count - start >= sum_tile_length) {
      sum = add_tile(sum, job, term, start, LoadAligned{});
    } else {
      sum = add_tile(sum, job, term, start, LoadPadded{job.count});
    }
  }

  sums[threadIdx.x] = sum;
  for (u32 half = sum_threads / 2; half != 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) {
      sums[threadIdx.x] += sums[threadIdx.x + half];
    }
  }
  if (threadIdx.x == 0) {
    job.partial_sums[blockIdx.x] = sums[0];
  }
}

}  // namespace kernels
}  // namespace cuda_hip
}  // namespace plugpu

#endif

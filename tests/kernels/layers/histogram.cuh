// Adds to `counts` how many values fall into each of equal bins over [low, high). It takes an
// unsigned of dynamic shared memory for each bin.
template <class T>
__global__ void histogram(unsigned long long* counts, int bins, const T* values, uint64_t size,
                          float low, float high) {
  extern __shared__ unsigned own_counts[];
  for (int bin = threadIdx.x; bin < bins; bin += blockDim.x) {
    own_counts[bin] = 0;
  }
  __syncthreads();

  const uint64_t stride = uint64_t{gridDim.x} * blockDim.x;
  for (uint64_t index = blockIdx.x * blockDim.x + threadIdx.x; index < size; index += stride) {
    const float value = values[index];
    if (value >= low && value < high) {
      const int bin = __float2int_rd((value - low) * (bins / (high - low)));
      atomicAdd(&own_counts[min(bin, bins - 1)], 1);
    }
  }
  __syncthreads();

  for (int bin = threadIdx.x; bin < bins; bin += blockDim.x) {
    atomicAdd(&counts[bin], own_counts[bin]);
  }
}

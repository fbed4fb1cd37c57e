template <class T>
__global__ void dropout(T* values, size_t size, float rate, plugpu::RandomSequence random) {
  const T scale = 1 / (1 - rate);
  const size_t stride = size_t{gridDim.x} * blockDim.x;
  for (size_t index = blockIdx.x * blockDim.x + threadIdx.x; index < size; index += stride) {
    values[index] = random.uniform(index) < rate ? T(0) : values[index] * scale;
  }
}

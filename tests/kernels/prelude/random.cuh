// Each array has an element for each thread.
template <class T>
__global__ void draw(T* uniform, T* normal, plugpu::RandomSequence random) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  uniform[index] = random.uniform<T>(index, -3, 5);
  normal[index] = random.normal<T>(index, 1, 2);
}

extern "C" __global__ void draw_standard(uint32_t* bits, float* uniform, float* normal,
                                         plugpu::RandomSequence random) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  bits[index] = random.bits(index);
  uniform[index] = random.uniform(index);
  normal[index] = random.normal(index);
}

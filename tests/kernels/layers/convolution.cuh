// A convolution with zeros around the image, and then ReLU. Images are channel x y x x, and
// filters are filter x channel x y x x. Blocks are tile x tile, and the grid's z is the filter.
template <class T, int tile, int radius>
__global__ void convolution(T* to, const T* image, const T* filters, int2 size, int channels) {
  constexpr int side = 2 * radius + 1;
  constexpr int span = tile + 2 * radius;
  __shared__ T patch[span][span];
  const int2 corner = make_int2(blockIdx.x * tile, blockIdx.y * tile);

  float sum = 0;
  for (int channel = 0; channel < channels; ++channel) {
    for (int place = threadIdx.y * tile + threadIdx.x; place < span * span; place += tile * tile) {
      const int x = corner.x + place % span - radius;
      const int y = corner.y + place / span - radius;
      const bool inside = x >= 0 && x < size.x && y >= 0 && y < size.y;
      patch[place / span][place % span] = inside ? image[(channel * size.y + y) * size.x + x] : T();
    }
    __syncthreads();
    const T* filter = filters + (blockIdx.z * channels + channel) * side * side;
    for (int tap = 0; tap < side * side; ++tap) {
      sum += float(filter[tap]) * float(patch[threadIdx.y + tap / side][threadIdx.x + tap % side]);
    }
    __syncthreads();
  }

  const int x = corner.x + threadIdx.x;
  const int y = corner.y + threadIdx.y;
  if (x < size.x && y < size.y) {
    to[(blockIdx.z * size.y + y) * size.x + x] = std::max(sum, 0.0F);
  }
}

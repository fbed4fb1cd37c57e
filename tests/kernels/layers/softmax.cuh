#include "block_reduce.cuh"

// A block for each row. `to` may be `from`.
template <class T>
__global__ void softmax(T* to, const T* from, int columns) {
  to += size_t{blockIdx.x} * columns;
  from += size_t{blockIdx.x} * columns;

  float greatest = -INFINITY;
  for (int column = threadIdx.x; column < columns; column += blockDim.x) {
    greatest = max(greatest, float(from[column]));
  }
  greatest = block_max(greatest);

  float sum = 0;
  for (int column = threadIdx.x; column < columns; column += blockDim.x) {
    sum += __expf(float(from[column]) - greatest);
  }
  sum = block_sum(sum);

  for (int column = threadIdx.x; column < columns; column += blockDim.x) {
    to[column] = T(__expf(float(from[column]) - greatest) / sum);
  }
}

#include "block_reduce.cuh"

// A block for each row, with a float of dynamic shared memory for each column.
template <class T>
__global__ void layer_norm(T* __restrict__ to, const T* __restrict__ from, const T* gain,
                           const T* bias, int columns, float epsilon) {
  extern __shared__ float row[];
  const size_t start = size_t{blockIdx.x} * columns;

  float sum = 0;
  for (int column = threadIdx.x; column < columns; column += blockDim.x) {
    row[column] = __ldg(from + start + column);
    sum += row[column];
  }
  const float mean = block_sum(sum) / columns;

  float squares = 0;
  for (int column = threadIdx.x; column < columns; column += blockDim.x) {
    squares += (row[column] - mean) * (row[column] - mean);
  }
  const float scale = rsqrtf(block_sum(squares) / columns + epsilon);

  // Backwards, so that each thread reads what others stored.
  for (int column = columns - 1 - threadIdx.x; column >= 0; column -= blockDim.x) {
    to[start + column] = fmaf((row[column] - mean) * scale, gain[column], bias[column]);
  }
}

// c = a * b, all by rows, with a block of tile x tile threads for each tile of c.
template <class T, int tile>
__global__ void __launch_bounds__(tile* tile)
    product(T* c, const T* a, const T* b, int rows, int columns, int depth) {
  __shared__ T of_a[tile][tile];
  __shared__ T of_b[tile][tile + 1];
  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const int row = blockIdx.y * tile + y;
  const int column = blockIdx.x * tile + x;

  float sum = 0;
  for (int start = 0; start < depth; start += tile) {
    of_a[y][x] = row < rows && start + x < depth ? a[row * depth + start + x] : T(0);
    of_b[y][x] = column < columns && start + y < depth ? b[(start + y) * columns + column] : T(0);
    __syncthreads();
#pragma unroll
    for (int step = 0; step < tile; ++step) {
      sum += float(of_a[y][step]) * float(of_b[step][x]);
    }
    __syncthreads();
  }
  if (row < rows && column < columns) {
    c[row * columns + column] = sum;
  }
}

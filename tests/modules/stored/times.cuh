#pragma once

template <class T, int Factor>
__global__ void times(T* out) {
  __shared__ T shared;
  shared = base;
  __syncthreads();
  *out = shared * Factor;
}

// The trainer's kernels, for NVIDIA, AMD and the CPU alike. No product is added except by fmaf, so
// no compiler can choose what to fuse, and every device gives the same bits.

#include <plugpu/kernel.cuh>

#include "network.hpp"

// What the network is to learn.
__device__ float answer(const float* x) {
  return fabsf(x[0] + x[1]) - fabsf(x[2] - x[3]);
}

__device__ float activation(const float* unit, const float* x) {
  float sum = 0;
  for (int i = 0; i < inputs; ++i) {
    sum = fmaf(unit[i], x[i], sum);
  }
  return sum > 0 ? sum : 0;
}

// A block for each sample, and a thread for each unit.
__global__ void forward(float* errors, const float* weights, const float* samples) {
  __shared__ float hidden[units];
  const float* x = samples + blockIdx.x * inputs;
  hidden[threadIdx.x] = activation(weights + threadIdx.x * weights_per_unit, x);
  __syncthreads();
  if (threadIdx.x == 0) {
    float error = -answer(x);
    for (int unit = 0; unit < units; ++unit) {
      error = fmaf(weights[unit * weights_per_unit + inputs], hidden[unit], error);
    }
    errors[blockIdx.x] = error;
  }
}

// One block, with a thread for each unit.
__global__ void backward(float* gradient, const float* weights, const float* samples,
                         const float* errors) {
  const float* unit = weights + threadIdx.x * weights_per_unit;
  float slopes[weights_per_unit] = {};
  float loss = 0;
  for (int sample = 0; sample < shard_samples; ++sample) {
    const float* x = samples + sample * inputs;
    const float error = errors[sample];
    const float hidden = activation(unit, x);
    for (int i = 0; i < inputs && hidden > 0; ++i) {
      slopes[i] = fmaf(error * unit[inputs], x[i], slopes[i]);
    }
    slopes[inputs] = fmaf(error, hidden, slopes[inputs]);
    loss = fmaf(error, error, loss);
  }
  for (int i = 0; i < weights_per_unit; ++i) {
    gradient[threadIdx.x * weights_per_unit + i] = slopes[i];
  }
  if (threadIdx.x == 0) {
    gradient[loss_index] = loss;
  }
}

// One block, with a thread for each weight.
__global__ void descend(float* weights, const float* gradient, float rate) {
  weights[threadIdx.x] = fmaf(-rate, gradient[threadIdx.x], weights[threadIdx.x]);
}

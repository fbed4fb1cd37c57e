#include <plugpu/kernel.cuh>

#include "answer.cuh"

__global__ void answer(int* out) {
  *out = known_answer;
}

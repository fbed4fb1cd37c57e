/* usage: darknet_layer [DEVICE]        by default the first GPU, or else the CPU
 *
 * Runs a connected layer through device.c, and compares its output with the host's, as darknet's
 * own checks do. */

#include <stdio.h>
#include <stdlib.h>

#include "device.h"

enum { SEED = 42, BATCH = 32, INPUTS = 16, OUTPUTS = 8 };

int main(int argc, char** argv) {
  choose_device(argc > 1 ? argv[1] : NULL);
  seed_random(SEED);
  float* input_gpu = make_array(NULL, BATCH * INPUTS);
  float* weights_gpu = make_array(NULL, OUTPUTS * INPUTS);
  float* output_gpu = make_array(NULL, BATCH * OUTPUTS);
  random_uniform(input_gpu, BATCH * INPUTS, 0.0F, 1.0F);
  random_normal(weights_gpu, OUTPUTS * INPUTS, 1.0F);
  gemm(PLUGPU_GEMM_TRANSPOSE_B, BATCH, OUTPUTS, INPUTS, 1, input_gpu, weights_gpu, 0, output_gpu);

  float input[BATCH * INPUTS];
  float weights[OUTPUTS * INPUTS];
  float output[BATCH * OUTPUTS] = {0};
  pull_array(input, input_gpu, BATCH * INPUTS);
  pull_array(weights, weights_gpu, OUTPUTS * INPUTS);
  for (int i = 0; i < BATCH * OUTPUTS; ++i) {
    for (int k = 0; k < INPUTS; ++k) {
      output[i] += input[i / OUTPUTS * INPUTS + k] * weights[i % OUTPUTS * INPUTS + k];
    }
  }
  printf("%s: first input %g, difference %g\n", plugpu_device_to_string(chosen_device()),
         (double)input[0], compare_array(output_gpu, output, BATCH * OUTPUTS));

  free_array(input_gpu);
  free_array(weights_gpu);
  free_array(output_gpu);
  return EXIT_SUCCESS;
}

/* usage: darknet_train [DEVICE]        by default the first GPU, or else the CPU
 *
 * Trains a network with one hidden layer and dropout to compute |a + b| - |c - d|. Its data, first
 * weights and dropout masks are the same bits on every device, so the losses are alike too. */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "device.h"
#include "dropout.h"

enum { SAMPLES = 256, INPUTS = 4, HIDDEN = 64, UNITS = SAMPLES * HIDDEN };
enum { SEED = 42, STEPS = 300, STEPS_A_REPORT = 50 };

static const float dropout_rate = 0.1F;
static const float learning_rate = 0.2F;

typedef struct Sample {
  float a, b, c, d;
} Sample;

typedef struct Network {
  float* input;          /* SAMPLES x INPUTS */
  float* target;         /* SAMPLES */
  float* input_weights;  /* INPUTS x HIDDEN */
  float* output_weights; /* HIDDEN */
  float* hidden;         /* SAMPLES x HIDDEN, as are the next two */
  float* hidden_gradient;
  float* chance;
  float* output; /* SAMPLES */
} Network;

static float answers[SAMPLES];

static Network make_network(void) {
  Network net = {
      .input = make_array(NULL, SAMPLES * INPUTS),
      .input_weights = make_array(NULL, INPUTS * HIDDEN),
      .output_weights = make_array(NULL, HIDDEN),
      .hidden = make_array(NULL, UNITS),
      .hidden_gradient = make_array(NULL, UNITS),
      .chance = make_array(NULL, UNITS),
      .output = make_array(NULL, SAMPLES),
  };
  random_normal(net.input_weights, INPUTS * HIDDEN, sqrtf(1.0F / INPUTS));
  random_normal(net.output_weights, HIDDEN, sqrtf(1.0F / HIDDEN));
  random_uniform(net.input, SAMPLES * INPUTS, -1.0F, 1.0F);

  Sample samples[SAMPLES];
  pull_array((float*)samples, net.input, SAMPLES * INPUTS);
  for (int i = 0; i < SAMPLES; ++i) {
    answers[i] = fabsf(samples[i].a + samples[i].b) - fabsf(samples[i].c - samples[i].d);
  }
  net.target = make_array(answers, SAMPLES);
  return net;
}

static void free_network(Network net) {
  free_array(net.input);
  free_array(net.target);
  free_array(net.input_weights);
  free_array(net.output_weights);
  free_array(net.hidden);
  free_array(net.hidden_gradient);
  free_array(net.chance);
  free_array(net.output);
}

static void compute_hidden(Network net, float rate) {
  gemm(0, SAMPLES, HIDDEN, INPUTS, 1, net.input, net.input_weights, 0, net.hidden);
  dropout_forward(net.hidden, net.chance, UNITS, rate);
}

/* All of a step is only queued: the host does not wait for the device here. */
static void train_step(Network net) {
  random_uniform(net.chance, UNITS, 0.0F, 1.0F);
  compute_hidden(net, dropout_rate);

  float* error = net.output;
  copy_array(error, net.target, SAMPLES);
  gemm(0, SAMPLES, 1, HIDDEN, 1, net.hidden, net.output_weights, -1, error);

  gemm(PLUGPU_GEMM_TRANSPOSE_B, SAMPLES, HIDDEN, 1, 1, error, net.output_weights, 0,
       net.hidden_gradient);
  dropout_backward(net.hidden_gradient, net.hidden, UNITS, dropout_rate);

  const float step = -learning_rate / SAMPLES;
  gemm(PLUGPU_GEMM_TRANSPOSE_A, HIDDEN, 1, SAMPLES, step, net.hidden, error, 1, net.output_weights);
  gemm(PLUGPU_GEMM_TRANSPOSE_A, INPUTS, HIDDEN, SAMPLES, step, net.input, net.hidden_gradient, 1,
       net.input_weights);
}

/* The mean squared error, without dropout. */
static double report_loss(Network net, int step) {
  compute_hidden(net, 0.0F);
  gemm(0, SAMPLES, 1, HIDDEN, 1, net.hidden, net.output_weights, 0, net.output);
  const double difference = compare_array(net.output, answers, SAMPLES);
  const double loss = difference * difference;
  printf("%s step %d: loss %.5f\n", plugpu_device_to_string(chosen_device()), step, loss);
  return loss;
}

int main(int argc, char** argv) {
  choose_device(argc > 1 ? argv[1] : NULL);
  seed_random(SEED);
  load_dropout();
  const Network net = make_network();

  const double first_loss = report_loss(net, 0);
  double loss = first_loss;
  for (int step = 1; step <= STEPS; ++step) {
    train_step(net);
    if (step % STEPS_A_REPORT == 0) {
      loss = report_loss(net, step);
    }
  }

  free_network(net);
  unload_dropout();
  return loss < first_loss ? EXIT_SUCCESS : EXIT_FAILURE;
}

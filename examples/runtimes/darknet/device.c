#include "device.h"

#include <stdio.h>
#include <stdlib.h>

static plugpu_device device;
static plugpu_generator generator;

void check(plugpu_status status) {
  if (status != PLUGPU_OK) {
    fprintf(stderr, "%s\n", plugpu_last_error()->message);
    exit(EXIT_FAILURE);
  }
}

void choose_device(const char* name) {
  check(name ? plugpu_device_parse(name, &device) : plugpu_device_default(&device));
  check(plugpu_device_make_current(device));
  check(plugpu_device_default_generator(device, &generator));
}

plugpu_device chosen_device(void) {
  return device;
}

float* make_array(const float* host, size_t count) {
  const size_t size = count * sizeof(float);
  void* array = NULL;
  check(host ? plugpu_memory_allocate_from(device, host, size, &array)
             : plugpu_memory_allocate_zeroed(device, size, &array));
  return array;
}

void free_array(float* array) {
  check(plugpu_memory_free(array));
}

void seed_random(uint64_t seed) {
  check(plugpu_generator_manual_seed(&generator, seed));
}

void random_uniform(float* array, size_t count, float low, float high) {
  check(plugpu_generator_uniform_f32(&generator, device, array, count, low, high));
}

void random_normal(float* array, size_t count, float deviation) {
  check(plugpu_generator_normal_f32(&generator, device, array, count, 0.0F, deviation));
}

void pull_array(float* host, const float* array, size_t count) {
  check(plugpu_copy(PLUGPU_HOST, host, device, array, count * sizeof(float)));
}

double compare_array(const float* array, const float* host, size_t count) {
  double difference = 0;
  check(plugpu_rms_difference_f32(device, array, host, count, &difference));
  return difference;
}

void gemm(uint32_t flags, size_t m, size_t n, size_t k, float alpha, const float* a, const float* b,
          float beta, float* c) {
  const plugpu_gemm_arguments arguments = {.struct_size = sizeof(arguments),
                                           .flags = flags,
                                           .m = m,
                                           .n = n,
                                           .k = k,
                                           .alpha = alpha,
                                           .beta = beta,
                                           .a = a,
                                           .b = b,
                                           .c = c};
  check(plugpu_gemm_f32(device, &arguments));
}

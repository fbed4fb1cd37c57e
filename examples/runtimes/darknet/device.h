/* What is left of a darknet-style device file: arrays of floats on one chosen device. */
#ifndef DARKNET_DEVICE_H
#define DARKNET_DEVICE_H

#include <plugpu/plugpu.h>

/* Prints the reason and exits, unless `status` is PLUGPU_OK. */
void check(plugpu_status status);

/* Any device string, or null for the default device. */
void choose_device(const char* name);
plugpu_device chosen_device(void);

/* A copy of `host`, or zeros if it is null. */
float* make_array(const float* host, size_t count);
void free_array(float* array);

void seed_random(uint64_t seed);
void random_uniform(float* array, size_t count, float low, float high);
void random_normal(float* array, size_t count, float deviation);

void pull_array(float* host, const float* array, size_t count);
double compare_array(const float* array, const float* host, size_t count);

/* c = alpha * op(a) * op(b) + beta * c, where c is m by n. `flags` is PLUGPU_GEMM_*. */
void gemm(uint32_t flags, size_t m, size_t n, size_t k, float alpha, const float* a, const float* b,
          float beta, float* c);

#endif

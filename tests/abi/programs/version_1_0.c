/* A C program for version 1.0, which works the backend that it is given. */
#include <plugpu/plugpu.h>

#include <stdio.h>
#include <string.h>

#include "expect.h"

enum { COUNT = 4 };

static plugpu_status count_call(void* calls, plugpu_error* error) {
  (void)error;
  ++*(int*)calls;
  return PLUGPU_OK;
}

static void work(plugpu_device device, plugpu_stream stream) {
  static const uint32_t seed_42[COUNT] = {0x9ceaf053, 0x77f5493b, 0x12bf50ad, 0x5742b3d7};
  void* memory = NULL;
  must(plugpu_memory_allocate(device, sizeof seed_42, &memory));

  plugpu_generator generator;
  uint32_t words[COUNT];
  must(plugpu_device_default_generator(device, &generator));
  must(plugpu_generator_manual_seed(&generator, 42));
  must(plugpu_generator_bits(&generator, device, memory, COUNT));
  must(plugpu_copy(PLUGPU_HOST, words, device, memory, sizeof words));
  expect(memcmp(words, seed_42, sizeof words) == 0, "the seed gave other numbers");

  const float value = 1.5F;
  double norm = 0;
  must(plugpu_fill(device, memory, COUNT, &value, sizeof value));
  must(plugpu_norm_f32(device, memory, COUNT, &norm));
  expect(norm == 3, "the norm is wrong");

  plugpu_memory_stats stats = {.struct_size = sizeof stats};
  must(plugpu_device_memory_stats(device, &stats));
  expect(stats.live_allocations == 1, "the statistics are wrong");

  int calls = 0;
  must(plugpu_stream_enqueue(stream, count_call, NULL, &calls));
  must(plugpu_stream_synchronize(stream));
  expect(calls == 1, "the host function did not run once");
  must(plugpu_memory_free(memory));
}

int main(int argc, char** argv) {
  expect(argc == 2, "usage: program BACKEND");
  plugpu_device device = NULL;
  plugpu_stream stream = NULL;
  plugpu_stream_guard guard;
  must(plugpu_backend_device(plugpu_backend_get(argv[1]), 0, &device));
  must(plugpu_stream_create(device, 0, &stream));
  must(plugpu_stream_guard_enter(&guard, stream));
  expect(guard.current == stream && guard.device.current == device, "the guard's fields moved");
  work(device, stream);
  plugpu_stream_guard_exit(&guard);
  must(plugpu_stream_destroy(stream));
  printf("%s:0 works\n", argv[1]);
  return 0;
}

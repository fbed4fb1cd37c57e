#include "dropout.h"

#include <stdlib.h>

#include "device.h"

static const char source[] =
    "#define EACH(i, n) for (auto i = 1ULL * blockIdx.x * blockDim.x + threadIdx.x; i < n; \\\n"
    "                        i += 1ULL * gridDim.x * blockDim.x)\n"
    "extern \"C\" __global__\n"
    "void forward(float* x, const float* chance, unsigned long long n, float rate) {\n"
    "  EACH(i, n) x[i] = x[i] > 0 && chance[i] >= rate ? x[i] / (1 - rate) : 0;\n"
    "}\n"
    "extern \"C\" __global__\n"
    "void backward(float* dx, const float* x, unsigned long long n, float rate) {\n"
    "  EACH(i, n) dx[i] = x[i] > 0 ? dx[i] / (1 - rate) : 0;\n"
    "}\n";

/* They stay null on the CPU. */
static plugpu_module module;
static plugpu_kernel forward_kernel;
static plugpu_kernel backward_kernel;

typedef struct Pass {
  float* output;
  const float* input;
  uint64_t count;
  float rate;
} Pass;

static plugpu_status forward_on_host(void* user, plugpu_error* error) {
  (void)error;
  const Pass* pass = user;
  for (uint64_t i = 0; i < pass->count; ++i) {
    const int kept = pass->output[i] > 0 && pass->input[i] >= pass->rate;
    pass->output[i] = kept ? pass->output[i] / (1 - pass->rate) : 0;
  }
  return PLUGPU_OK;
}

static plugpu_status backward_on_host(void* user, plugpu_error* error) {
  (void)error;
  const Pass* pass = user;
  for (uint64_t i = 0; i < pass->count; ++i) {
    pass->output[i] = pass->input[i] > 0 ? pass->output[i] / (1 - pass->rate) : 0;
  }
  return PLUGPU_OK;
}

static void launch(plugpu_kernel kernel, Pass pass) {
  plugpu_launch_shape shape = {.struct_size = sizeof(shape)};
  check(plugpu_device_launch_shape(chosen_device(), pass.count, &shape));
  const plugpu_kernel_argument arguments[] = {
      {&pass.output, sizeof(pass.output), PLUGPU_ARGUMENT_MEMORY},
      {&pass.input, sizeof(pass.input), PLUGPU_ARGUMENT_MEMORY},
      {&pass.count, sizeof(pass.count), 0},
      {&pass.rate, sizeof(pass.rate), 0},
  };
  check(plugpu_kernel_launch(kernel, &shape, arguments, sizeof(arguments) / sizeof(*arguments)));
}

/* The function runs later, so its arguments go to the heap, and plugpu frees them afterwards. */
static void enqueue(plugpu_host_function function, Pass pass) {
  Pass* copy = malloc(sizeof(pass));
  if (!copy) {
    abort();
  }
  *copy = pass;
  plugpu_stream stream = NULL;
  check(plugpu_device_current_stream(chosen_device(), &stream));
  check(plugpu_stream_enqueue(stream, function, free, copy));
}

static void run(plugpu_kernel kernel, plugpu_host_function function, Pass pass) {
  if (kernel) {
    launch(kernel, pass);
  } else {
    enqueue(function, pass);
  }
}

void load_dropout(void) {
  if (plugpu_backend_is_accelerator(plugpu_device_backend(chosen_device()))) {
    check(plugpu_module_compile(chosen_device(), source, NULL, 0, &module));
    check(plugpu_module_kernel(module, "forward", &forward_kernel));
    check(plugpu_module_kernel(module, "backward", &backward_kernel));
  }
}

void unload_dropout(void) {
  check(plugpu_module_destroy(module));
}

void dropout_forward(float* values, const float* chance, size_t count, float rate) {
  run(forward_kernel, forward_on_host, (Pass){values, chance, count, rate});
}

void dropout_backward(float* gradient, const float* values, size_t count, float rate) {
  run(backward_kernel, backward_on_host, (Pass){gradient, values, count, rate});
}

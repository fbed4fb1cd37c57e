/* A C program that calls every function which version 1.1 added. It needs a backend like cpu. */
#include <plugpu/plugpu.h>

#include <stdio.h>
#include <unistd.h>

#include "expect.h"

enum { COUNT = 4 };

static plugpu_device device;

static double* doubles(double a, double b, double c, double d) {
  const double values[COUNT] = {a, b, c, d};
  void* memory = NULL;
  must(plugpu_memory_allocate_from(device, values, sizeof values, &memory));
  return memory;
}

static int holds(const double* memory, double a, double b, double c, double d) {
  double values[COUNT];
  must(plugpu_copy(PLUGPU_HOST, values, device, memory, sizeof values));
  return values[0] == a && values[1] == b && values[2] == c && values[3] == d;
}

static void use_arrays(void) {
  double* x = doubles(1, 2, 2, 4);
  double* y = doubles(0, 0, 0, 0);
  const double near_x[COUNT] = {2, 3, 3, 5};
  double norm = 0;
  double difference = 0;
  must(plugpu_norm(device, PLUGPU_TYPE_FLOAT64, x, COUNT, &norm));
  must(plugpu_rms_difference(device, PLUGPU_TYPE_FLOAT64, x, near_x, COUNT, &difference));
  expect(norm == 5 && difference == 1, "a reduction is wrong");

  must(plugpu_copy_strided(device, y, 2 * sizeof *y, device, x, 0, sizeof *x, 2));
  expect(holds(y, 1, 0, 2, 0), "the strided copy is wrong");

  const plugpu_matrix_product product = {.struct_size = sizeof product,
                                         .factor_type = PLUGPU_TYPE_FLOAT64,
                                         .result_type = PLUGPU_TYPE_FLOAT64,
                                         .batch_count = 1,
                                         .m = 2,
                                         .n = 2,
                                         .k = 2,
                                         .alpha = 2,
                                         .a = x,
                                         .b = x,
                                         .c = y};
  must(plugpu_gemm(device, &product));
  expect(holds(y, 10, 20, 20, 40), "the product is wrong");

  plugpu_generator generator;
  double drawn[COUNT];
  must(plugpu_device_default_generator(device, &generator));
  must(plugpu_generator_uniform(&generator, PLUGPU_HOST, PLUGPU_TYPE_FLOAT64, drawn, COUNT, 2, 3));
  must(plugpu_generator_normal(&generator, device, PLUGPU_TYPE_FLOAT64, y, COUNT, 7, 0));
  expect(drawn[0] >= 2 && drawn[0] < 3 && holds(y, 7, 7, 7, 7), "a draw is wrong");
}

static void use_collectives(void) {
  double* x = doubles(1, 2, 3, 4);
  double* y = doubles(4, 1, 1, 1);
  const plugpu_buffer_view whole[] = {{device, x, COUNT * sizeof *x},
                                      {device, y, COUNT * sizeof *y}};
  double* z = doubles(0, 0, 0, 0);
  const plugpu_buffer_view halves[] = {{device, z, 2 * sizeof *z}, {device, z + 2, 2 * sizeof *z}};
  must(plugpu_reduce_scatter(halves, whole, 2, PLUGPU_TYPE_FLOAT64, PLUGPU_REDUCTION_MAXIMUM));
  must(plugpu_broadcast(halves, 2, 0));
  must(plugpu_all_gather(whole, halves, 2));
  must(plugpu_all_reduce(whole, 2, PLUGPU_TYPE_FLOAT64, PLUGPU_REDUCTION_SUM));
  expect(holds(y, 8, 4, 8, 4), "a collective is wrong");
}

static void use_memory(void) {
  static double pinned[COUNT];
  must(plugpu_memory_pin(device, pinned, sizeof pinned));
  must(plugpu_memory_unpin(pinned, sizeof pinned));
  must(plugpu_device_set_pinned_memory_limit(device, SIZE_MAX));
  must(plugpu_device_write_memory_snapshot(device, "snapshot.pickle"));

  void* shared = NULL;
  void* imported = NULL;
  size_t size = 0;
  int fd = -1;
  must(plugpu_memory_allocate_shareable(device, sizeof pinned, &shared));
  must(plugpu_copy(device, shared, device, doubles(1, 2, 3, 4), sizeof pinned));
  must(plugpu_memory_export_fd(shared, &fd));
  must(plugpu_memory_import_fd(device, fd, &imported, &size));
  close(fd);
  expect(size == sizeof pinned && holds(imported, 1, 2, 3, 4), "the memory is not shared");

  void* handle = NULL;
  size_t offset = 1;
  int32_t can = 0;
  must(plugpu_memory_native(device, shared, &handle, &offset));
  must(plugpu_device_can_access_peer(device, device, &can));
  expect(handle == shared && offset == 0 && can == 1, "a query is wrong");

  plugpu_event event = NULL;
  must(plugpu_event_create_shareable(device, &event));
  must(plugpu_event_export_fd(event, &fd));
  must(plugpu_event_import_fd(device, fd, &event));
  close(fd);
  must(plugpu_event_synchronize(event));
}

static plugpu_module load_module(void) {
  const plugpu_source_header header = {"factor.cuh", "__device__ double factor = 2;\n"};
  const char* instance = "scale<double>";
  const plugpu_kernel_source source = {
      .struct_size = sizeof source,
      .text =
          "#include <plugpu/kernel.cuh>\n"
          "#include \"factor.cuh\"\n"
          "template <class T> __global__ void scale(T* x) { x[threadIdx.x] *= factor; }\n",
      .headers = &header,
      .header_count = 1,
      .kernels = &instance,
      .kernel_count = 1};
  plugpu_module module = NULL;
  must(plugpu_module_compile_source(device, &source, &module));
  must(plugpu_module_destroy(module));

  const char* target = "source";
  const plugpu_bundle* bundle = NULL;
  must(plugpu_bundle_build(&source, &target, 1, &bundle));
  must(plugpu_module_load(device, bundle->bytes, bundle->size, &module));
  plugpu_bundle_destroy(bundle);
  return module;
}

static void use_kernels(void) {
  plugpu_module module = load_module();
  plugpu_device owner = NULL;
  void* factor = NULL;
  size_t size = 0;
  must(plugpu_module_device(module, &owner));
  must(plugpu_module_variable(module, "factor", &factor, &size));
  expect(owner == device && size == sizeof(double), "the module is not described");

  plugpu_kernel kernel = NULL;
  plugpu_kernel_info info = {.struct_size = sizeof info};
  uint32_t blocks = 0;
  must(plugpu_module_kernel(module, "scale<double>", &kernel));
  must(plugpu_kernel_get_info(kernel, &info));
  must(plugpu_kernel_occupancy(kernel, COUNT, 0, &blocks));
  expect(info.max_threads_per_block >= COUNT && blocks > 0, "the kernel is not described");

  double* x = doubles(1, 2, 3, 4);
  const plugpu_kernel_argument argument = {&x, sizeof x, PLUGPU_ARGUMENT_MEMORY};
  plugpu_launch_shape shape = {.struct_size = sizeof shape};
  must(plugpu_device_launch_shape(device, COUNT, &shape));
  shape.block_x = COUNT;
  plugpu_stream stream = NULL;
  plugpu_graph graph = NULL;
  void* native = NULL;
  must(plugpu_device_current_stream(device, &stream));
  must(plugpu_stream_begin_capture(stream));
  must(plugpu_stream_end_capture(stream, &graph));
  must(plugpu_stream_begin_capture(stream));
  must(plugpu_kernel_launch(kernel, &shape, &argument, 1));
  must(plugpu_graph_update(graph, stream));
  must(plugpu_graph_native(graph, &native));
  must(plugpu_graph_launch(graph));
  expect(native != NULL && holds(x, 2, 4, 6, 8), "the graph did not run the kernel");
}

int main(int argc, char** argv) {
  expect(argc == 2, "usage: program BACKEND");
  plugpu_stream stream = NULL;
  must(plugpu_backend_device(plugpu_backend_get(argv[1]), 0, &device));
  must(plugpu_device_per_thread_stream(device, &stream));
  must(plugpu_stream_make_current(stream));
  use_arrays();
  use_collectives();
  use_memory();
  use_kernels();
  printf("%s:0 works\n", argv[1]);
  return 0;
}

// The OpenCL backend, on its first device. The peer makes the same calls by hand, on the same
// memory and a plain queue of its own. It flushes after each, as work on a stream starts by itself.

#include "rows.hpp"

#ifdef PLUGPU_BENCH_OPENCL

#include <algorithm>

#include "opencl/query.hpp"
#include "opencl/ref.hpp"

namespace plugpu::bench {
namespace {

using opencl::cl;

class OnOpencl {
 public:
  OnOpencl() {
    opencl::open_loader();
    auto* context = static_cast<cl_context>(device.native_context());
    const auto id = opencl::query<cl_device_id>(
        cl.GetCommandQueueInfo, static_cast<cl_command_queue>(Stream(device).native()),
        CL_QUEUE_DEVICE);
    queue_ = opencl::QueueRef::make("clCreateCommandQueue", cl.CreateCommandQueue, context,
                                    id.value_or(nullptr), cl_command_queue_properties{0});
  }

  template <class Work>
  Loop queued(Work work) const {
    return loop_of(work, [this] { stream.synchronize(); });
  }

  // `command` takes the queue, and gives OpenCL's result.
  template <class Command>
  Loop by_hand(Command command) const {
    return loop_of(
        [this, command] {
          opencl::check(command(queue_.get()), "the peer's command");
          cl.Flush(queue_.get());
        },
        [this] { cl.Finish(queue_.get()); });
  }

  Device device = first_device_of("opencl");
  Stream stream{device};
  StreamGuard guard{stream};

 private:
  opencl::QueueRef queue_;
};

Samples measure_opencl_launch() {
  const OnOpencl on;
  const Module module =
      Module::compile(on.device,
                      "__kernel void store(__global float* to, float value) { *to = value; }"
                      "__kernel void store_too(__global float* to, float value) { *to = value; }");
  const Kernel kernel = module.kernel("store");
  auto* theirs = static_cast<cl_kernel>(module.kernel("store_too").info().native);
  Buffer<float> value(on.device, 1);
  auto* buffer = static_cast<cl_mem>(value.view().native().handle);
  const float one = 1;
  const std::size_t threads = 1;
  return compare_times(on.queued([&] { kernel.launch({}, value, one); }),
                       on.by_hand([&](cl_command_queue queue) {
                         cl.SetKernelArg(theirs, 0, sizeof(cl_mem), &buffer);
                         cl.SetKernelArg(theirs, 1, sizeof one, &one);
                         return cl.EnqueueNDRangeKernel(queue, theirs, 1, nullptr, &threads,
                                                        &threads, 0, nullptr, nullptr);
                       }));
}

enum class Way { up, down };

template <class Host>
Samples compare_opencl_copies(const OnOpencl& on, Way way, Host& host, cl_bool blocks) {
  std::ranges::fill(host, 1);
  Buffer<char> buffer = Buffer<char>::zeroed(on.device, host.size());
  const NativeMemory native = buffer.view().native();
  auto* handle = static_cast<cl_mem>(native.handle);
  return compare_times(
      on.queued([&] { way == Way::up ? copy(buffer, host) : copy(host, buffer); }),
      on.by_hand([&](cl_command_queue queue) {
        return way == Way::up ? cl.EnqueueWriteBuffer(queue, handle, blocks, native.offset,
                                                      host.size(), host.data(), 0, nullptr, nullptr)
                              : cl.EnqueueReadBuffer(queue, handle, blocks, native.offset,
                                                     host.size(), host.data(), 0, nullptr, nullptr);
      }));
}

template <Way way>
Samples measure_opencl_pinned(std::size_t size) {
  const OnOpencl on;
  PinnedBuffer<char> host(on.device, size);
  return compare_opencl_copies(on, way, host, CL_FALSE);
}

template <Way way>
Samples measure_opencl_pageable(std::size_t size) {
  const OnOpencl on;
  std::vector<char> host(size);
  return compare_opencl_copies(on, way, host, CL_TRUE);
}

Samples measure_opencl_within(std::size_t size) {
  const OnOpencl on;
  const Buffer<char> source = Buffer<char>::zeroed(on.device, size);
  Buffer<char> destination = Buffer<char>::zeroed(on.device, size);
  const NativeMemory from = source.view().native();
  const NativeMemory to = destination.view().native();
  return compare_times(on.queued([&] { copy(destination, source); }),
                       on.by_hand([&](cl_command_queue queue) {
                         return cl.EnqueueCopyBuffer(queue, static_cast<cl_mem>(from.handle),
                                                     static_cast<cl_mem>(to.handle), from.offset,
                                                     to.offset, size, 0, nullptr, nullptr);
                       }));
}

Samples measure_opencl_uniform() {
  const OnGpu gpu;
  const OnOpencl on;
  if (on.device.uuid() != gpu.device.uuid()) {
    throw Unavailable("opencl:0 is not the card of cuda:0");
  }
  Buffer<float> ours(on.device, gib / sizeof(float));
  Buffer<float> theirs(gpu.device, ours.size());
  Generator generator(0);
  return compare_times(on.queued([&] { generator.uniform(ours); }),
                       gpu.queued([&] { generator.uniform(theirs); }));
}

}  // namespace

Rows opencl_rows() {
  constexpr Target near_by_hand = 0.9;
  const auto copy_row = [](const char* name, const char* peer, Samples (*measure)(std::size_t)) {
    return Row{name, peer, microseconds, near_by_hand,
               by_size(4 * kib, 256 * mib, bytes_label, measure)};
  };
  return {
      {"OpenCL: launch", "clEnqueueNDRangeKernel", microseconds, near_by_hand,
       measure_opencl_launch},
      copy_row("OpenCL: pinned to device", "clEnqueueWriteBuffer", measure_opencl_pinned<Way::up>),
      copy_row("OpenCL: device to pinned", "clEnqueueReadBuffer", measure_opencl_pinned<Way::down>),
      copy_row("OpenCL: pageable to device", "clEnqueueWriteBuffer",
               measure_opencl_pageable<Way::up>),
      copy_row("OpenCL: device to pageable", "clEnqueueReadBuffer",
               measure_opencl_pageable<Way::down>),
      copy_row("OpenCL: device to device", "clEnqueueCopyBuffer", measure_opencl_within),
      {"OpenCL: uniform floats, 1 GiB", "the cuda plugin", throughput_of(gib), 0.8,
       measure_opencl_uniform},
  };
}

}  // namespace plugpu::bench

#else

plugpu::bench::Rows plugpu::bench::opencl_rows() {
  return {};
}

#endif

#include "backend.hpp"

#include <dlfcn.h>
#include <plugpu/c/version.h>
#include <plugpu/sdk/error.hpp>
#include <plugpu/sdk/host.hpp>
#include <plugpu/sdk/matrix_product.hpp>
#include <plugpu/sdk/random.hpp>
#include <plugpu/sdk/reduce.hpp>

#include <array>
#include <cstring>
#include <string>
#include <vector>

#include "affinity.hpp"
#include "event.hpp"
#include "kernels/combine.hpp"
#include "kernels/gemm.hpp"
#include "kernels/kernels.hpp"
#include "memory.hpp"
#include "streams.hpp"
#include "submit.hpp"

namespace plugpu::cpu {
namespace {

// A product needs no state, but each borrower is promised a handle of its own.
struct BlasHandle {};

Event& event_of(plugpu_native_event event) noexcept {
  return *static_cast<Event*>(event);
}

template <typename Work>
void run_and_wait(Stream& stream, const Work& work) {
  stream.refuse_capture();
  if (!stream.run_if_idle(work)) {
    stream.wait_for(stream.enqueue(work));
  }
}

void require_blas(plugpu_library library) {
  if (library != PLUGPU_LIBRARY_BLAS) {
    throw sdk::Error(PLUGPU_UNSUPPORTED, "BLAS is the only library of this backend");
  }
}

}  // namespace

void Backend::device_synchronize(Index device) {
  synchronize_device(device);
}

Backend::NativeStream Backend::stream_create(Index device, std::int32_t /*priority*/) {
  return &create_stream(device);
}

void Backend::stream_destroy(Index /*device*/, NativeStream stream) noexcept {
  destroy_stream(*static_cast<Stream*>(stream));
}

bool Backend::stream_query(Index device, NativeStream stream) noexcept {
  return stream_of(device, stream).is_idle();
}

void Backend::stream_synchronize(Index device, NativeStream stream) {
  Stream& queue = stream_of(device, stream);
  queue.wait_for(queue.last_ticket());
}

void Backend::stream_wait(Index device, NativeStream stream, NativeEvent event) {
  event_of(event).make_wait(stream_of(device, stream));
}

Backend::NativeEvent Backend::event_create(Index /*device*/, std::uint32_t flags) {
  return new Event(flags);
}

void Backend::event_destroy(Index /*device*/, NativeEvent event) noexcept {
  delete &event_of(event);
}

void Backend::event_record(Index device, NativeEvent event, NativeStream stream) {
  event_of(event).record(stream_of(device, stream));
}

bool Backend::event_query(Index /*device*/, NativeEvent event) noexcept {
  return event_of(event).is_done();
}

void Backend::event_synchronize(Index /*device*/, NativeEvent event) {
  event_of(event).synchronize();
}

double Backend::event_elapsed(Index /*device*/, NativeEvent start, NativeEvent end) {
  return event_of(end).milliseconds_since(event_of(start));
}

void* Backend::allocate(Index /*device*/, std::uint64_t size) {
  return allocate_memory(size);
}

void Backend::deallocate(Index /*device*/, void* memory, std::uint64_t size) noexcept {
  release_memory(memory, size);
}

void Backend::copy(Index device, NativeStream stream, const plugpu_copy_arguments& arguments) {
  constexpr std::uint64_t largest_small = 65'536;
  const bool is_small = arguments.size <= largest_small;
  const auto work = [to = arguments.destination, from = arguments.source, size = arguments.size] {
    copy_memory(to, from, size);
  };
  Stream& queue = stream_of(device, stream);
  // A small copy takes less time than handing it to a thread.
  if (is_small && queue.run_if_idle(work)) {
    return;
  }
  if ((arguments.flags & PLUGPU_COPY_PAGEABLE) == 0) {
    submit(device, stream, work);
  } else if (arguments.destination_device == PLUGPU_HOST_INDEX || !is_small) {
    run_and_wait(queue, work);
  } else {
    // As CUDA does, so that a small upload never waits for the stream.
    const auto* first = static_cast<const char*>(arguments.source);
    queue.enqueue(
        [to = arguments.destination, staged = std::vector(first, first + arguments.size)] {
          std::memcpy(to, staged.data(), staged.size());
        });
  }
}

void Backend::strided_copy(Index device, NativeStream stream,
                           const plugpu_strided_copy_arguments& arguments) {
  submit(device, stream, [arguments] { copy_rows(sdk::host(), arguments); });
}

void Backend::host_function_enqueue(Index device, NativeStream stream,
                                    void (*function)(void*, plugpu_status), void* user) {
  stream_of(device, stream).enqueue([function, user] { function(user, PLUGPU_OK); });
}

void Backend::counter_wait(Index device, NativeStream stream, const std::uint64_t* counter,
                           std::uint64_t value) {
  if (const CounterTarget target{counter, value}; !target.is_reached()) {
    stream_of(device, stream).enqueue(target);
  }
}

void Backend::counter_store(Index device, NativeStream stream, std::uint64_t* counter,
                            std::uint64_t value) {
  const auto work = [=] { __atomic_store_n(counter, value, __ATOMIC_RELEASE); };
  if (Stream& queue = stream_of(device, stream); !queue.run_if_idle(work)) {
    queue.enqueue(work);
  }
}

void Backend::fill(Index device, NativeStream stream, void* memory, std::uint64_t count,
                   const void* pattern, std::uint32_t pattern_size) {
  constexpr std::size_t longest_pattern = 16;
  std::array<char, longest_pattern> kept{};
  std::memcpy(kept.data(), pattern, pattern_size);
  submit(device, stream, [=] { cpu::fill(sdk::host(), memory, count, kept.data(), pattern_size); });
}

void Backend::random_draw(Index device, NativeStream stream, const plugpu_draw& request,
                          void* memory) {
  if (sdk::value_size(request) == 0) {
    throw sdk::Error(PLUGPU_UNSUPPORTED, "unknown kind of draw: " + std::to_string(request.kind));
  }
  submit(device, stream, [request, memory] { draw(sdk::host(), request, memory); });
}

double Backend::reduce_sum_squares_f32(Index device, NativeStream stream, const float* a,
                                       const float* b, std::uint64_t count) {
  double sum = 0;
  run_and_wait(stream_of(device, stream), [&] { sum = sum_squares(sdk::host(), a, b, count); });
  return sum;
}

void Backend::check_summable(plugpu_type type) {
  if (sdk::real_size(type) == 0) {
    throw sdk::Error(PLUGPU_UNSUPPORTED, "cannot sum the squares of type " + std::to_string(type));
  }
}

double Backend::reduce_sum_squares(Index device, NativeStream stream, plugpu_type type,
                                   const void* a, const void* b, std::uint64_t count,
                                   double scale) {
  check_summable(type);
  double sum = 0;
  run_and_wait(stream_of(device, stream),
               [&] { sum = sum_squares(sdk::host(), type, a, b, count, scale); });
  return sum;
}

void Backend::combine_prepare(Index /*device*/, Index /*peer*/, plugpu_type type,
                              plugpu_reduction reduction) {
  if (sdk::combined_size(type, reduction) == 0) {
    throw sdk::Error(PLUGPU_UNSUPPORTED, "unknown type or reduction");
  }
}

void Backend::combine_run(Index device, NativeStream stream,
                          const plugpu_combine_arguments& arguments) {
  submit(device, stream, [work = sdk::HostCombination(arguments)] { combine(sdk::host(), work); });
}

plugpu_library_info Backend::library_info(plugpu_library library) {
  require_blas(library);
  auto info = sdk::make_record<plugpu_library_info>();
  sdk::write_text(info.name, "plugpu");
  info.major = PLUGPU_VERSION_MAJOR;
  info.minor = PLUGPU_VERSION_MINOR;
  info.patch = PLUGPU_VERSION_PATCH;
  return info;
}

void* Backend::library_create(Index /*device*/, plugpu_library library) {
  require_blas(library);
  return new BlasHandle();
}

void Backend::library_destroy(Index /*device*/, plugpu_library /*library*/, void* handle) noexcept {
  delete static_cast<BlasHandle*>(handle);
}

void Backend::library_gemm_f32(Index device, NativeStream stream, void* handle,
                               const plugpu_gemm_arguments& product) {
  library_gemm(device, stream, handle, sdk::detail::as_product(product));
}

void Backend::library_gemm(Index device, NativeStream stream, void* /*handle*/,
                           const plugpu_matrix_product& product) {
  submit(device, stream, [product] { gemm(sdk::host(), fastest_path(), product, usable_cores); });
}

std::int32_t Backend::interop_check_stream(Index device, NativeStream* stream) {
  const Stream* found = find_stream(*stream);
  if (found == nullptr) {
    throw sdk::Error(PLUGPU_INVALID_HANDLE,
                     "this backend adopts only the native handle of one of its own live streams");
  }
  if (found->device() != device) {
    throw sdk::Error(PLUGPU_WRONG_DEVICE,
                     "the stream belongs to device " + std::to_string(found->device()));
  }
  return 0;
}

void Backend::diagnosis_examine(void (*report)(void*, const plugpu_finding*), void* user) {
  auto finding = sdk::make_record<plugpu_finding>();
  finding.kind = PLUGPU_FINDING_LIBRARY;
  finding.name = "BLAS";
  Dl_info plugin{};
  dladdr(&portable_path, &plugin);
  finding.value = plugin.dli_fname;
  const std::string detail = std::string("built in, for ") + instruction_set();
  finding.detail = detail.c_str();
  report(user, &finding);
}

}  // namespace plugpu::cpu

#include "reductions.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "built_in.hpp"
#include "memory.hpp"

namespace plugpu::opencl {
namespace {

constexpr unsigned char sum_squares_text[] = {
#include "sum_squares_text.inc"
    0};

constexpr std::uint64_t most_partial_sums = 2048;

struct SummedType {
  plugpu_type type;
  const char* macro;
  std::size_t size;
};

constexpr std::array<SummedType, 4> summed_types{{{PLUGPU_TYPE_FLOAT32, "TYPE_FLOAT32", 4},
                                                  {PLUGPU_TYPE_FLOAT64, "TYPE_FLOAT64", 8},
                                                  {PLUGPU_TYPE_FLOAT16, "TYPE_FLOAT16", 2},
                                                  {PLUGPU_TYPE_BFLOAT16, "TYPE_BFLOAT16", 2}}};

class Reductions {
 public:
  explicit Reductions(Device& device) : device_(device) {}

  // Null if the device would not give the right sum.
  BuiltIn* kernel_for(const SummedType& type) {
    if (!device_.facts().has_doubles || !device_.facts().keeps_subnormal_floats) {
      return nullptr;
    }
    BuiltIn& kernel = kernels_.at(&type - summed_types.data()).get([&] {
      return BuiltIn(device_, "plugpu_sum_squares", reinterpret_cast<const char*>(sum_squares_text),
                     std::string("#define ") + type.macro + '\n');
    });
    return kernel ? &kernel : nullptr;
  }

  // Room for the partial sums. It is kept, since a driver may wait for the device to free it.
  BufferRef take_scratch() {
    const std::lock_guard lock(mutex_);
    if (idle_scratch_.empty()) {
      return device_.make_buffer(most_partial_sums * sizeof(double));
    }
    BufferRef scratch = std::move(idle_scratch_.back());
    idle_scratch_.pop_back();
    return scratch;
  }

  void put_back(BufferRef scratch) {
    const std::lock_guard lock(mutex_);
    idle_scratch_.push_back(std::move(scratch));
  }

 private:
  Device& device_;
  std::array<sdk::Once<BuiltIn>, summed_types.size()> kernels_;
  std::mutex mutex_;
  std::vector<BufferRef> idle_scratch_;
};

constinit PerDevice<Reductions> reductions_of_devices;

}  // namespace

double sum_squares(Stream& stream, const SumOfSquares& request) {
  constexpr std::uint64_t least_for_a_thread = 16;
  Reductions& reductions = reductions_of_devices[stream.device()];
  const auto* type = std::ranges::find(summed_types, request.type, &SummedType::type);
  BuiltIn* kernel = type != summed_types.end() ? reductions.kernel_for(*type) : nullptr;
  if (kernel == nullptr) {
    throw sdk::Error(PLUGPU_UNSUPPORTED, "the device cannot sum these values in double");
  }
  Memory& memory = Memory::of(stream.device());
  const Location a = memory.locate(request.a);
  const Location b = request.b != nullptr ? memory.locate(request.b) : a;

  const std::uint64_t unit = kernel->group_size() * least_for_a_thread;
  const std::uint64_t share = ((request.count - 1) / (unit * most_partial_sums) + 1) * unit;
  std::vector<double> sums((request.count - 1) / share + 1);
  BufferRef scratch = reductions.take_scratch();
  kernel->launch(stream, sums.size(), a.buffer(), cl_ulong{a.offset / type->size}, b.buffer(),
                 cl_ulong{b.offset / type->size}, cl_int{request.b != nullptr ? 1 : 0},
                 request.count, share, std::min(request.scale, 1.0), std::max(request.scale, 1.0),
                 scratch.get());
  stream.run("clEnqueueReadBuffer", cl.EnqueueReadBuffer, scratch.get(), cl_bool{CL_TRUE},
             std::size_t{0}, sums.size() * sizeof(double), sums.data());
  reductions.put_back(std::move(scratch));
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace plugpu::opencl

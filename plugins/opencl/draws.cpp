#include "draws.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <plugpu/sdk/host.hpp>
#include <plugpu/sdk/random.hpp>
#include <plugpu/sdk/record.hpp>
#include <string>
#include <vector>

#include "built_in.hpp"
#include "exit_delay.hpp"
#include "memory.hpp"

namespace plugpu::opencl {
namespace {

constexpr unsigned char draw_text[] = {
#include "draw_text.inc"
    0};

constexpr std::uint64_t draw_turns = 4;

bool is_normal_draw(const plugpu_draw& draw) {
  return draw.kind == PLUGPU_DRAW_NORMAL_F32 || draw.kind == PLUGPU_DRAW_NORMAL_F64 ||
         draw.kind == PLUGPU_DRAW_NORMAL_F16 || draw.kind == PLUGPU_DRAW_NORMAL_BF16;
}

// With bounds of ordinary size, every value on the way is a multiple of the least normal float.
bool may_meet_subnormal_floats(const plugpu_draw& draw) {
  const auto is_tiny = [](float bound) {
    constexpr float least_ordinary = 0x1p-30F;
    return bound != 0 && std::abs(bound) < least_ordinary;
  };
  if (draw.kind == PLUGPU_DRAW_BITS || sdk::value_size(draw) == sizeof(double)) {
    return false;
  }
  return is_normal_draw(draw) ? is_tiny(draw.mean) || is_tiny(draw.deviation)
                              : is_tiny(draw.low) || is_tiny(draw.high) || draw.high == 0;
}

// The kernel for one kind of draw.
class DrawKernel {
 public:
  DrawKernel(Device& device, const plugpu_draw& draw)
      : kernel_(device, "plugpu_draw", reinterpret_cast<const char*>(draw_text),
                "#define KIND " + std::to_string(draw.kind) + "\n#define VALUE_SIZE " +
                    std::to_string(sdk::value_size(draw)) + "\n#define TURNS " +
                    std::to_string(draw_turns) + '\n'),
        is_exact_(kernel_ && agrees_with_host(device, draw.kind)) {}

  [[nodiscard]] bool is_exact() const noexcept { return is_exact_; }

  // In parts, so that no launch has 2^32 threads.
  void launch(Stream& stream, plugpu_draw draw, cl_mem buffer, std::uint64_t first) {
    constexpr std::uint64_t largest_part = std::uint64_t{1} << 34;
    for (std::uint64_t left = draw.count; left != 0; left -= draw.count) {
      draw.count = std::min(left, largest_part);
      const bool is_normal = is_normal_draw(draw);
      if (sdk::value_size(draw) == sizeof(double)) {
        launch_part(stream, draw, buffer, first, is_normal ? draw.mean_f64 : draw.low_f64,
                    is_normal ? draw.deviation_f64 : draw.high_f64);
      } else {
        launch_part(stream, draw, buffer, first, is_normal ? draw.mean : draw.low,
                    is_normal ? draw.deviation : draw.high);
      }
      draw.offset += draw.count;
      first += draw.count;
    }
  }

 private:
  template <typename Bound>
  void launch_part(Stream& stream, const plugpu_draw& draw, cl_mem buffer, std::uint64_t first,
                   Bound a, Bound b) {
    constexpr std::uint64_t block = sdk::random::words_per_block;
    const std::uint64_t in_group = kernel_.group_size() * draw_turns * block;
    const std::uint64_t groups = (draw.offset % block + draw.count + in_group - 1) / in_group;
    kernel_.launch(stream, groups, buffer, first, draw.count, draw.seed, draw.subsequence,
                   draw.offset, a, b);
  }

  // OpenCL promises exact arithmetic, but some compilers split an fma in two.
  bool agrees_with_host(Device& device, std::int32_t kind) {
    constexpr std::uint64_t sample_count = 10'001;  // Whole groups, and a ragged one.
    constexpr float lesser = 0.3F;
    constexpr float greater = 1.7F;
    auto draw = sdk::make_record<plugpu_draw>();
    draw.kind = kind;
    draw.seed = draw.subsequence = UINT64_MAX;
    draw.count = sample_count;
    draw.low_f64 = draw.mean_f64 = draw.low = draw.mean = lesser;
    draw.high_f64 = draw.deviation_f64 = draw.high = draw.deviation = greater;

    std::vector<std::byte> expected(draw.count * sdk::value_size(draw));
    std::vector<std::byte> drawn(expected.size());
    sdk::draw_on_host(draw, expected.data());
    const BufferRef buffer = device.make_buffer(drawn.size());
    const DriverWork work;  // Exit does not know of this stream, so it must wait for the read.
    Stream stream(device, QueueRef::share(device.own_queue()));
    launch(stream, draw, buffer.get(), 0);
    stream.run("clEnqueueReadBuffer", cl.EnqueueReadBuffer, buffer.get(), cl_bool{CL_TRUE},
               std::size_t{0}, drawn.size(), drawn.data());
    if (drawn != expected) {
      sdk::log(PLUGPU_LOG_WARNING, "opencl:" + std::to_string(device.index()) +
                                       " does not draw the exact bits, so the host stands in");
    }
    return drawn == expected;
  }

  BuiltIn kernel_;
  bool is_exact_;
};

struct DrawKernels {
  explicit DrawKernels(Device& /*device*/) {}

  std::array<sdk::Once<DrawKernel>, PLUGPU_DRAW_NORMAL_BF16 + 1> by_kind;
};

constinit PerDevice<DrawKernels> draw_kernels;

}  // namespace

void draw_values(Stream& stream, const plugpu_draw& draw, void* memory) {
  Device& device = stream.device();
  const Facts& facts = device.facts();
  auto& kernels = draw_kernels[device].by_kind;
  const std::size_t value_size = sdk::value_size(draw);
  const bool is_possible = value_size != 0 && draw.kind < std::ssize(kernels) &&
                           (facts.has_doubles || value_size != sizeof(double)) &&
                           (facts.keeps_subnormal_floats || !may_meet_subnormal_floats(draw));
  DrawKernel* kernel =
      is_possible ? &kernels.at(draw.kind).get([&] { return DrawKernel(device, draw); }) : nullptr;
  if (kernel == nullptr || !kernel->is_exact()) {
    throw sdk::Error(PLUGPU_UNSUPPORTED, "the device would not give the exact bits");
  }
  const Location place = Memory::of(device).locate(memory);
  kernel->launch(stream, draw, place.buffer(), place.offset / value_size);
}

}  // namespace plugpu::opencl

#include "simulator/emulations.hpp"

#include <array>
#include <plugpu/sdk/combine.hpp>
#include <plugpu/sdk/random.hpp>
#include <plugpu/sdk/reduce.hpp>
#include <vector>

#include "kernels/launches.hpp"
#include "simulator/memory.hpp"

namespace standin {
namespace {

namespace kernels = plugpu::cuda_hip::kernels;

char* reach_values(const Context& context, Address values, std::size_t count, std::size_t size) {
  require(values.value % size == 0, Code::invalid_value, "misaligned address");
  return reach(context, values, count * size);
}

template <int Kind>
void emulate_draw(const Context& context, const kernels::DrawArguments& job, unsigned /*grid_x*/) {
  const plugpu_draw draw{sizeof draw, Kind,         job.seed,     job.subsequence,  job.offset,
                         job.count,   job.low,      job.high,     job.mean,         job.deviation,
                         job.low_f64, job.high_f64, job.mean_f64, job.deviation_f64};
  plugpu::sdk::draw_on_host(
      draw, reach_values(context, job.memory, job.count, plugpu::sdk::value_size(draw)));
}

void emulate_fill(const Context& context, const kernels::FillArguments& job, unsigned /*grid_x*/) {
  const std::array halves{job.pattern_low, job.pattern_high};
  const auto* pattern = reinterpret_cast<const char*>(halves.data());
  char* bytes = reach(context, Address(job.memory), job.size);
  for (std::size_t at = 0; at < std::min<std::size_t>(job.size, sizeof halves); ++at) {
    bytes[at] = pattern[(Address(job.memory).value + at) % sizeof halves];
  }
  for (std::size_t done = sizeof halves; done < job.size; done *= 2) {
    std::memcpy(bytes + done, bytes, std::min<std::size_t>(done, job.size - done));
  }
}

// The last block gets the whole sum, so a host that adds too few shares is caught.
template <plugpu_type Type>
void emulate_sum(const Context& context, const kernels::SumSquaresArguments& job, unsigned grid_x) {
  double* shares = reach(context, job.partial_sums, grid_x);
  std::fill_n(shares, grid_x, 0.0);
  constexpr std::size_t size = plugpu::sdk::real_size(Type);
  shares[grid_x - 1] = plugpu::sdk::sum_squares_of(
      Type, reach_values(context, job.a, job.count, size),
      job.b != nullptr ? reach_values(context, job.b, job.count, size) : nullptr, job.count,
      job.scale);
}

void emulate_combine(const Context& context, const kernels::CombineArguments& job,
                     unsigned /*grid_x*/) {
  const std::size_t size = job.count * plugpu::sdk::combined_size(job.type, job.reduction);
  const auto reached = [&](const void* const* operands, unsigned count) {
    std::vector<plugpu_combine_operand> list;
    for (const void* operand : std::span(operands, count)) {
      list.push_back({reach(context, Address(operand), size), PLUGPU_HOST_INDEX, 0});
    }
    return list;
  };
  const auto sources = reached(job.sources, job.source_count);
  const auto destinations = reached(job.destinations, job.destination_count);
  plugpu::sdk::HostCombination({sizeof(plugpu_combine_arguments), job.type, job.reduction,
                                job.source_count, job.destination_count, 0, job.count,
                                sources.data(), destinations.data()})
      .run();
}

// The kernel that `plugpu check` compiles.
struct AffineArguments {
  unsigned* out;
  const unsigned* in;
  unsigned factor;
  unsigned long long count;
};
constexpr std::array affine_sizes{sizeof(unsigned*), sizeof(const unsigned*), sizeof(unsigned),
                                  sizeof(unsigned long long)};

void emulate_affine(const Context& context, const AffineArguments& job, unsigned /*grid_x*/) {
  constexpr unsigned offset = 7;
  const unsigned* in = reach(context, job.in, job.count);
  std::transform(in, in + job.count, reach(context, job.out, job.count),
                 [&](unsigned value) { return value * job.factor + offset; });
}

template <class Arguments>
constexpr std::array one_record{sizeof(Arguments)};

template <class Arguments, auto Run>
constexpr Emulation emulation(std::string_view name,
                              std::span<const std::size_t> sizes = one_record<Arguments>) {
  return {name, sizes, [](const Context& context, const char* parameters, unsigned grid_x) {
            Arguments arguments{};
            std::memcpy(&arguments, parameters, sizeof arguments);
            Run(context, arguments, grid_x);
          }};
}

using kernels::DrawArguments;
using kernels::Kernel;
using kernels::SumSquaresArguments;

constexpr std::array emulations{
    emulation<DrawArguments, emulate_draw<PLUGPU_DRAW_BITS>>(name(Kernel::bits)),
    emulation<DrawArguments, emulate_draw<PLUGPU_DRAW_UNIFORM_F32>>(name(Kernel::uniform)),
    emulation<DrawArguments, emulate_draw<PLUGPU_DRAW_NORMAL_F32>>(name(Kernel::normal)),
    emulation<DrawArguments, emulate_draw<PLUGPU_DRAW_UNIFORM_F64>>(name(Kernel::uniform_f64)),
    emulation<DrawArguments, emulate_draw<PLUGPU_DRAW_NORMAL_F64>>(name(Kernel::normal_f64)),
    emulation<DrawArguments, emulate_draw<PLUGPU_DRAW_UNIFORM_F16>>(name(Kernel::uniform_f16)),
    emulation<DrawArguments, emulate_draw<PLUGPU_DRAW_NORMAL_F16>>(name(Kernel::normal_f16)),
    emulation<DrawArguments, emulate_draw<PLUGPU_DRAW_UNIFORM_BF16>>(name(Kernel::uniform_bf16)),
    emulation<DrawArguments, emulate_draw<PLUGPU_DRAW_NORMAL_BF16>>(name(Kernel::normal_bf16)),
    emulation<kernels::FillArguments, emulate_fill>(name(Kernel::fill)),
    emulation<SumSquaresArguments, emulate_sum<PLUGPU_TYPE_FLOAT32>>(name(Kernel::sum_squares)),
    emulation<SumSquaresArguments, emulate_sum<PLUGPU_TYPE_FLOAT64>>(name(Kernel::sum_squares_f64)),
    emulation<SumSquaresArguments, emulate_sum<PLUGPU_TYPE_FLOAT16>>(name(Kernel::sum_squares_f16)),
    emulation<SumSquaresArguments, emulate_sum<PLUGPU_TYPE_BFLOAT16>>(
        name(Kernel::sum_squares_bf16)),
    emulation<kernels::CombineArguments, emulate_combine>(name(Kernel::combine)),
    emulation<AffineArguments, emulate_affine>("plugpu_check_affine", affine_sizes),
};

}  // namespace

const Emulation* find_emulation(std::string_view name) {
  for (const Emulation& candidate : emulations) {
    if (candidate.name == name) {
      return &candidate;
    }
  }
  return nullptr;
}

}  // namespace standin

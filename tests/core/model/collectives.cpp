#include "core/model/collectives.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <list>
#include <optional>
#include <plugpu/plugpu.hpp>
#include <type_traits>

#include "support/errors.hpp"

namespace plugpu::test::model {
namespace collectives {
namespace {

using Bytes = std::vector<unsigned char>;

// SplitMix64, which is quick even where it is not optimized.
struct Chance {
  std::uint64_t state;

  std::uint64_t bits() {
    std::uint64_t mixed = state += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ (mixed >> 30U)) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94D049BB133111EB;
    return mixed ^ (mixed >> 31U);
  }
  std::size_t below(std::size_t limit) { return bits() % limit; }
};

template <class T>
T value_at(const Bytes& bytes, std::size_t at) {
  T value;
  std::memcpy(&value, &bytes[at], sizeof value);
  return value;
}

// Reals are mostly of like size, so that the order of a sum shows. The rest are any bits, or lie at
// the ends of the range: zeros, subnormal numbers, the greatest, infinities and NaNs.
template <class T>
void draw_values(Bytes& bytes, Chance& chance) {
  constexpr std::uint64_t sign = std::uint64_t{1} << (8 * sizeof(T) - 1);
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(T)) {
    std::uint64_t bits = chance.bits();
    if constexpr (!std::is_integral_v<T>) {
      const std::size_t kind = chance.below(16);
      const auto value =
          static_cast<T>(kind == 0 ? HUGE_VAL : static_cast<double>(bits >> 1U) * 0x1p-60 - 4);
      if (kind == 0) {
        std::uint64_t infinity = 0;
        std::memcpy(&infinity, &value, sizeof value);
        bits = (bits & sign) | (infinity + bits % 3 - 1);
      } else if (kind < 4) {
        bits &= kind == 1 ? sign | 3U : sign;
      } else if (kind > 4) {
        std::memcpy(&bits, &value, sizeof value);
      }
    }
    std::memcpy(&bytes[at], &bits, sizeof(T));
  }
}

template <class Value>
Value reference_step(Value a, Value b, Reduction reduction) {
  if constexpr (std::is_integral_v<Value>) {
    const std::uint64_t sum = static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b);
    return reduction == Reduction::sum ? static_cast<Value>(sum) : std::max(a, b);
  } else if (reduction == Reduction::sum) {
    return a + b;
  } else if (std::isnan(a) || std::isnan(b)) {
    return NAN;
  } else {
    return a < b || (a == b && std::signbit(a)) ? b : a;
  }
}

template <class T, class Value>
Bytes reference(const std::vector<const Bytes*>& sources, Reduction reduction) {
  Bytes result = *sources.front();
  for (std::size_t at = 0; sources.size() > 1 && at < result.size(); at += sizeof(T)) {
    Value value = value_at<T>(result, at);
    for (std::size_t source = 1; source < sources.size(); ++source) {
      value = reference_step<Value>(value, value_at<T>(*sources[source], at), reduction);
    }
    const T stored(value);
    constexpr std::uint64_t nan = ~std::uint64_t{0} >> (65 - 8 * sizeof(T));
    std::memcpy(&result[at], std::isnan(value) ? static_cast<const void*>(&nan) : &stored,
                sizeof(T));
  }
  return result;
}

struct Format {
  plugpu_type type;
  std::size_t size;
  void (*draw)(Bytes&, Chance&);
  Bytes (*reduce)(const std::vector<const Bytes*>&, Reduction);
};

template <class T, class Value = T>
constexpr Format format{detail::type_of<T>, sizeof(T), draw_values<T>, reference<T, Value>};

constexpr std::array formats{format<float>,           format<double>,       format<Float16, float>,
                             format<BFloat16, float>, format<std::int32_t>, format<std::int64_t>,
                             format<std::uint32_t>,   format<std::uint64_t>};

// A member with a margin on each side, which nothing may touch.
struct Slot {
  Slot(Device device, std::size_t size, const Format& format, Chance& chance)
      : values(size), margin(format.size * (1 + chance.below(4))) {
    format.draw(values, chance);
    buffer = Buffer<unsigned char>::from(device, expected());
  }

  [[nodiscard]] Bytes expected() const {
    Bytes bytes(values.size() + 2 * margin, 0xA5);
    std::ranges::copy(values, &bytes[margin]);
    return bytes;
  }

  Bytes values;
  std::size_t margin;
  Buffer<unsigned char> buffer;
};

// Each of the wholes is as long as all the parts together.
class Group {
 public:
  Group(const std::vector<Device>& devices, std::size_t members, std::size_t size, Chance& chance)
      : format_(formats.at(chance.below(formats.size()))) {
    // Few devices, so that mixes without the CPU, or of one backend, are common.
    std::vector<Device> chosen(1 + chance.below(4));
    for (Device& device : chosen) {
      device = devices[chance.below(devices.size())];
    }
    const std::size_t part_size = (size / members / format_.size + 1) * format_.size;
    for (std::size_t index = 0; index < members; ++index) {
      wholes_.emplace_back(chosen[chance.below(chosen.size())], members * part_size, format_,
                           chance);
      parts_.emplace_back(chosen[chance.below(chosen.size())], part_size, format_, chance);
      history_ += wholes_.back().buffer.device().to_string() + "/" +
                  parts_.back().buffer.device().to_string() + " ";
    }
    history_ += "type " + std::to_string(format_.type) + ", parts of " + std::to_string(part_size);
  }

  // The model changes only if the call succeeds.
  void queue_one(Chance& chance) {
    const Reduction reduction = chance.below(3) == 0 ? Reduction::maximum : Reduction::sum;
    const std::size_t kind = chance.below(6);
    if (kind == 0) {
      broadcast(chance.below(wholes_.size()));
    } else if (kind == 1) {
      all_gather();
    } else if (kind == 2) {
      reduce_scatter(reduction);
    } else {
      all_reduce(reduction);
    }
  }

  // Frees some members while their work is queued, and has their memory used again at once.
  void drop_some(Chance& chance) {
    for (Slot& slot : wholes_) {
      if (chance.below(4) == 0) {
        const Device device = slot.buffer.device();
        const std::size_t size = slot.buffer.size();
        slot.buffer.reset();
        Buffer<unsigned char>::zeroed(device, size).reset();
      }
    }
  }

  // Gives what is wrong. Notes the last error of a read.
  std::string compare(std::optional<Error>& error) const {
    for (const std::vector<Slot>* slots : {&wholes_, &parts_}) {
      for (const Slot& slot : *slots) {
        try {
          if (is_known_ && !slot.buffer.empty() && slot.buffer.to_vector() != slot.expected()) {
            return "wrong values on " + slot.buffer.device().to_string() + " after " + history_;
          }
        } catch (const Error& thrown) {
          error = thrown;
        }
      }
    }
    return "";
  }

 private:
  static std::vector<plugpu_buffer_view> members_of(std::vector<Slot>& slots) {
    std::vector<plugpu_buffer_view> members(slots.size());
    std::ranges::transform(slots, members.begin(), [](Slot& slot) {
      return plugpu_buffer_view{slot.buffer.device().handle(), slot.buffer.data() + slot.margin,
                                slot.values.size()};
    });
    return members;
  }

  [[nodiscard]] Bytes reduced(Reduction reduction) const {
    std::vector<const Bytes*> sources(wholes_.size());
    std::ranges::transform(wholes_, sources.begin(), [](const Slot& slot) { return &slot.values; });
    return format_.reduce(sources, reduction);
  }

  void set_wholes(const Bytes& values) {
    for (Slot& slot : wholes_) {
      slot.values = values;
    }
  }

  // If one of these two fails, some of its copies may have been made.
  void check_copies(plugpu_status status) {
    is_known_ = is_known_ && status == PLUGPU_OK;
    check(status);
  }

  void broadcast(std::size_t root) {
    history_ += ", broadcast";
    check_copies(plugpu_broadcast(members_of(wholes_).data(), wholes_.size(), root));
    set_wholes(Bytes(wholes_[root].values));
  }

  void all_gather() {
    history_ += ", all_gather";
    check_copies(
        plugpu_all_gather(members_of(wholes_).data(), members_of(parts_).data(), parts_.size()));
    Bytes joined;
    for (const Slot& part : parts_) {
      joined.insert(joined.end(), part.values.begin(), part.values.end());
    }
    set_wholes(joined);
  }

  void all_reduce(Reduction reduction) {
    history_ += ", all_reduce";
    check(plugpu_all_reduce(members_of(wholes_).data(), wholes_.size(), format_.type,
                            static_cast<plugpu_reduction>(reduction)));
    set_wholes(reduced(reduction));
  }

  void reduce_scatter(Reduction reduction) {
    history_ += ", reduce_scatter";
    check(plugpu_reduce_scatter(members_of(parts_).data(), members_of(wholes_).data(),
                                parts_.size(), format_.type,
                                static_cast<plugpu_reduction>(reduction)));
    const Bytes all = reduced(reduction);
    const unsigned char* next = all.data();
    for (Slot& part : parts_) {
      std::copy_n(next, part.values.size(), part.values.begin());
      next += part.values.size();
    }
  }

  const Format& format_;
  std::vector<Slot> wholes_;
  std::vector<Slot> parts_;
  std::string history_;
  bool is_known_ = true;
};

}  // namespace
}  // namespace collectives

std::string run_collectives(const CollectiveRun& run) {
  collectives::Chance chance{run.seed};
  std::list<Stream> streams;
  std::list<StreamGuard> guards;
  for (const Device device : run.devices) {
    if (chance.below(3) != 0) {
      guards.emplace_back(streams.emplace_back(device));
    }
  }

  std::list<collectives::Group> groups;
  groups.emplace_back(run.devices, 2 + chance.below(2), run.large_size, chance);
  while (groups.size() < run.groups) {
    constexpr std::size_t more_than_a_kernel_takes = 66;
    const bool is_crowd = chance.below(24) == 0;
    groups.emplace_back(run.devices, is_crowd ? more_than_a_kernel_takes : 1 + chance.below(6),
                        chance.below(std::size_t{1} << chance.below(14)), chance);
  }

  if (run.inject_fault) {
    run.inject_fault();
  }
  std::optional<Error> error;
  const auto for_each_group = [&](auto step) {
    for (collectives::Group& group : groups) {
      if (Error thrown = error_of([&] { step(group); }); thrown.status() != Status::ok) {
        error = std::move(thrown);
      }
    }
  };
  for (std::size_t round = 1 + chance.below(3); round > 0; --round) {
    for_each_group([&](auto& group) { group.queue_one(chance); });
  }
  for_each_group([&](auto& group) { group.drop_some(chance); });

  std::string report;
  // A stream reports a loss once, so the second reads show whether the memory remembers it.
  for (int pass = 0; pass < (run.inject_fault ? 2 : 1); ++pass) {
    for_each_group([&](auto& group) { report = report.empty() ? group.compare(error) : report; });
  }
  while (!guards.empty()) {
    guards.pop_back();
  }
  return report.empty() && error && !run.inject_fault ? error->what() : report;
}

}  // namespace plugpu::test::model

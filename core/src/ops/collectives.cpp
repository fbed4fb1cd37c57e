#include "ops/collectives.hpp"

#include <algorithm>
#include <initializer_list>
#include <plugpu/sdk/combine.hpp>
#include <vector>

#include "memory/access.hpp"
#include "ops/reduction_pipeline.hpp"
#include "runtime/current_streams.hpp"
#include "transfer/copy.hpp"
#include "transfer/spread.hpp"

// Everything is checked here, before anything is queued.
namespace plugpu::core {
namespace {

// One list of a call, with what messages call an item of it.
struct MemberList {
  const char* noun;
  std::span<const Member> members;
};

std::size_t common_size(MemberList list) {
  const std::size_t size = list.members.front().size;
  for (std::size_t index = 1; index < list.members.size(); ++index) {
    if (list.members[index].size != size) {
      fail(PLUGPU_INVALID_ARGUMENT,
           "{0} {1} has {2} bytes, and {0} 0 has {3}: the sizes must be equal", list.noun, index,
           list.members[index].size, size);
    }
  }
  return size;
}

// For a list whose items each hold as much as all those of `parts` together.
std::size_t common_part_size(MemberList wholes, MemberList parts) {
  const std::size_t whole = common_size(wholes);
  const std::size_t part = common_size(parts);
  if (whole != bytes_of(parts.members.size(), part)) {
    fail(PLUGPU_INVALID_ARGUMENT, "each {} has {} bytes, but must have {} times the {} of a {}",
         wholes.noun, whole, parts.members.size(), part, parts.noun);
  }
  return part;
}

std::size_t checked_element_size(Arithmetic arithmetic, std::size_t size) {
  const std::size_t element = sdk::combined_size(arithmetic.type, arithmetic.reduction);
  if (element == 0) {
    fail(PLUGPU_INVALID_ARGUMENT, "{} is not a plugpu_type, or {} is not a plugpu_reduction",
         arithmetic.type, arithmetic.reduction);
  }
  if (size % element != 0) {
    fail(PLUGPU_INVALID_ARGUMENT, "{} bytes are no whole number of elements of {} bytes", size,
         element);
  }
  return element;
}

std::vector<Operand> use_members(MemberList list, std::size_t alignment) {
  std::vector<Operand> operands;
  operands.reserve(list.members.size());
  for (const Member& member : list.members) {
    const std::string role = fmt::format("{} {}", list.noun, operands.size());
    if (member.place.device == nullptr) {
      fail(PLUGPU_INVALID_ARGUMENT,
           "{} has no device. Memory on the host can take part as a "
           "buffer of the cpu backend.",
           role.c_str());
    }
    check_aligned(member.place.data, alignment, role.c_str());
    const Target target(current_stream(*member.place.device));
    target.refuse_capture("a collective");
    operands.push_back({&target.stream, member.place,
                        use_device_range(target, member.place.data, member.size, role.c_str())});
  }
  return operands;
}

// No range is empty, or wraps around.
void refuse_overlapping_members(std::initializer_list<MemberList> lists) {
  struct Span {
    std::uintptr_t start;
    std::size_t size;
    const char* noun;
    std::size_t index;
  };
  std::vector<Span> spans;
  for (const MemberList& list : lists) {
    for (std::size_t index = 0; index < list.members.size(); ++index) {
      const Member& member = list.members[index];
      spans.push_back(
          {reinterpret_cast<std::uintptr_t>(member.place.data), member.size, list.noun, index});
    }
  }
  std::ranges::sort(spans, {}, &Span::start);
  const auto first = std::ranges::adjacent_find(
      spans, [](const Span& low, const Span& high) { return high.start - low.start < low.size; });
  if (first != spans.end()) {
    const Span& second = *std::next(first);
    fail(PLUGPU_INVALID_ARGUMENT, "{} {} and {} {} overlap", first->noun, first->index, second.noun,
         second.index);
  }
}

}  // namespace

void all_reduce(std::span<const Member> members, Arithmetic arithmetic) {
  const MemberList list{"member", members};
  const std::size_t size = common_size(list);
  const std::size_t element = checked_element_size(arithmetic, size);
  if (size == 0) {
    return;
  }
  const std::vector<Operand> operands = use_members(list, element);
  refuse_overlapping_members({list});
  if (operands.size() > 1) {
    const Share whole{0, operands};
    reduce_shares({&whole, 1}, operands, size, arithmetic);
  }
}

void broadcast(std::span<const Member> members, std::size_t root) {
  if (root >= members.size()) {
    fail(PLUGPU_INVALID_ARGUMENT, "the root is member {}, but there are only {}", root,
         members.size());
  }
  const MemberList list{"member", members};
  const std::size_t size = common_size(list);
  if (size == 0) {
    return;
  }
  use_members(list, 1);
  refuse_overlapping_members({list});
  std::vector<Place> others;
  for (std::size_t index = 0; index < members.size(); ++index) {
    if (index != root) {
      others.push_back(members[index].place);
    }
  }
  spread(others, {&members[root].place, 1}, size);
}

void all_gather(std::span<const Member> destinations, std::span<const Member> sources) {
  const MemberList to{"destination", destinations};
  const MemberList from{"source", sources};
  const std::size_t size = common_part_size(to, from);
  if (size == 0) {
    return;
  }
  use_members(to, 1);
  use_members(from, 1);
  refuse_overlapping_members({to, from});
  std::vector<Place> parts;
  for (std::size_t index = 0; index < sources.size(); ++index) {
    parts.clear();
    for (const Member& destination : destinations) {
      parts.push_back(destination.place + index * size);
    }
    spread(parts, {&sources[index].place, 1}, size);
  }
}

void reduce_scatter(std::span<const Member> destinations, std::span<const Member> sources,
                    Arithmetic arithmetic) {
  const MemberList to{"destination", destinations};
  const MemberList from{"source", sources};
  const std::size_t size = common_part_size(from, to);
  const std::size_t element = checked_element_size(arithmetic, size);
  if (size == 0) {
    return;
  }
  const std::vector<Operand> written = use_members(to, element);
  const std::vector<Operand> read = use_members(from, element);
  refuse_overlapping_members({to, from});
  if (read.size() == 1) {
    copy(written.front().place, read.front().place, size);
    return;
  }
  std::vector<Share> shares;
  shares.reserve(written.size());
  for (const Operand& destination : written) {
    shares.push_back({shares.size() * size, {&destination, 1}});
  }
  reduce_shares(shares, read, size, arithmetic);
}

}  // namespace plugpu::core

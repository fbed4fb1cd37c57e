#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "core/fixture.hpp"

namespace plugpu::test {
namespace {

// Each value is a member of its own. They take the two fake devices and the CPU in turn.
template <class T>
T reduced_across(const testing::Fake& fake, const std::vector<T>& values,
                 Reduction reduction = Reduction::sum) {
  const std::array all{fake.backend().device(0), fake.backend().device(1), cpu_device()};
  std::vector<Buffer<T>> members;
  members.reserve(values.size());
  for (const T& value : values) {
    members.push_back(Buffer<T>::from(all.at(members.size() % all.size()), {value}));
  }
  all_reduce(members, reduction);
  return members.back().to_vector().front();
}

template <class List>
constexpr bool can_all_reduce = requires(List& list) { all_reduce(list); };

static_assert(can_all_reduce<const std::array<BufferView<BFloat16>, 2>>);
static_assert(!can_all_reduce<const std::vector<Buffer<float>>>);
static_assert(!can_all_reduce<std::vector<Buffer<std::int16_t>>>);

}  // namespace

TEST_CASE("the four collectives give what they say") {
  const testing::Fake fake = start_fake();
  const Device first = fake.backend().device(0);
  const Device second = cpu_device();

  std::vector<Buffer<float>> gradients;
  gradients.push_back(Buffer<float>::from(first, {1, 2}));
  gradients.push_back(Buffer<float>::from(second, {10, 20}));
  all_reduce(gradients);  // Both hold 11, 22.
  CHECK(gradients[0].to_vector() == std::vector<float>{11, 22});
  CHECK(gradients[1].to_vector() == std::vector<float>{11, 22});

  std::array shards{Buffer<float>(first, 1), Buffer<float>(second, 1)};
  reduce_scatter(shards, gradients);  // One holds 22, and the other 44.
  all_gather(gradients, shards);      // Both hold 22, 44.
  broadcast(shards, 1);               // Both hold 44.
  CHECK(gradients[0].to_vector() == std::vector<float>{22, 44});
  CHECK(gradients[1].to_vector() == std::vector<float>{22, 44});
  CHECK(shards[0].to_vector() == std::vector<float>{44});
}

TEST_CASE("an all-reduce adds in the order of the list, and rounds 16-bit types once") {
  const testing::Fake fake = start_fake();
  CHECK(reduced_across<float>(fake, {0x1p24F, 1, 1}) == 0x1p24F);
  CHECK(reduced_across<float>(fake, {1, 1, 0x1p24F}) == 0x1p24F + 2);
  CHECK(static_cast<float>(reduced_across<BFloat16>(fake, {256, 1, 1})) == 258);
  CHECK(static_cast<float>(reduced_across<Float16>(fake, {60000, 60000, -60000})) == 60000);
  CHECK(reduced_across<std::int32_t>(fake, {INT32_MAX, 1}) == INT32_MIN);
  CHECK(reduced_across<std::int64_t>(fake, {-5, 3}, Reduction::maximum) == 3);

  const auto bits_of_maximum = [&](const std::vector<float>& values) {
    return std::bit_cast<std::uint32_t>(reduced_across(fake, values, Reduction::maximum));
  };
  CHECK(bits_of_maximum({-0.0F, 0.0F, -0.0F}) == 0);
  CHECK(bits_of_maximum({1, -std::numeric_limits<float>::quiet_NaN(), 2}) == 0x7FFFFFFF);
}

TEST_CASE("an all-reduce takes a thousand members") {
  CHECK(reduced_across(start_fake(), counting(1000)) == 500'500);
}

TEST_CASE("a collective with bad members is a clear error that changes nothing") {
  const testing::Fake fake = start_fake();
  using Views = std::vector<BufferView<std::uint32_t>>;
  auto a = Buffer<std::uint32_t>::from(fake.backend().device(0), counting(8));
  auto b = Buffer<std::uint32_t>::from(cpu_device(), counting(8));
  const auto refuses = [](const char* words, auto call) {
    const Error error = error_of(call);
    INFO(error.what());
    CHECK(error.status() == Status::invalid_argument);
    CHECK(contains(error.what(), words));
  };
  refuses("is empty", [] { all_reduce(Views{}); });
  refuses("is empty", [] { broadcast(Views{}); });
  refuses("is empty", [] { all_gather(Views{}, Views{}); });
  refuses("member 1 has 28 bytes", [&] { all_reduce(Views{a, b.view(0, 7)}); });
  refuses("overlap", [&] { all_reduce(Views{a, b, a}); });
  refuses("overlap", [&] { broadcast(Views{b.view(0, 4), a.view(0, 4), a.view(3, 4)}); });
  refuses("overlap", [&] { all_gather(Views{a, b}, Views{a.view(0, 4), b.view(4, 4)}); });
  refuses("root is member 2", [&] { broadcast(Views{a, b}, 2); });
  refuses("1 destinations for 2", [&] { reduce_scatter(Views{a}, Views{a, b}); });
  refuses("must have 1 times", [&] { reduce_scatter(Views{a.view(0, 4)}, Views{b}); });
  refuses("not a plugpu_reduction", [&] { all_reduce(Views{a, b}, Reduction{9}); });

  const auto in_c = [&](plugpu_buffer_view second, plugpu_type type) {
    const std::array members{plugpu_buffer_view{a.device().handle(), a.data(), second.size},
                             second};
    check(plugpu_all_reduce(members.data(), members.size(), type, PLUGPU_REDUCTION_SUM));
  };
  auto* const cpu = b.device().handle();
  refuses("no whole number", [&] { in_c({cpu, b.data(), 12}, PLUGPU_TYPE_INT64); });
  refuses("aligned", [&] { in_c({cpu, b.data() + 1, 8}, PLUGPU_TYPE_INT64); });
  refuses("member 1 has no device", [&] { in_c({PLUGPU_HOST, b.data(), 8}, PLUGPU_TYPE_INT32); });
  refuses("member 1", [&] { in_c({cpu, b.data() + 4, 32}, PLUGPU_TYPE_INT32); });
  CHECK(plugpu_broadcast(nullptr, 2, 0) == PLUGPU_INVALID_ARGUMENT);

  all_reduce(Views(3));  // Members may be empty.
  CHECK(a.to_vector() == counting(8));
  CHECK(b.to_vector() == counting(8));
}

TEST_CASE("a backlog of all-reduces does not block, and shares one ring") {
  const testing::Fake fake = start_fake();
  const Stream first(fake.backend().device(0));
  const Stream second(cpu_device());
  const StreamGuard on_first(first);
  const StreamGuard on_second(second);
  constexpr std::size_t count = 2 * mib;
  std::array members{Buffer<std::uint32_t>(first.device(), count),
                     Buffer<std::uint32_t>(second.device(), count)};
  Gate gate(first);
  fill(members[0], 1U);
  fill(members[1], 1U);
  constexpr unsigned rounds = 10;
  for (unsigned round = 0; round < rounds; ++round) {
    all_reduce(members);
  }
  CHECK_FALSE(second.is_done());
  CHECK(first.device().pinned_memory_stats().live_bytes == members[0].size_bytes());
  gate.open();
  for (const auto& member : members) {
    CHECK(member.view(count - 1, 1).to_vector().front() == 1U << rounds);
  }
}

TEST_CASE("collectives work with a plugin that has only the base table") {
  const testing::Fake fake = start_fake("all");
  std::array members{Buffer<std::uint32_t>::from(fake.backend().device(0), counting(mib / 2)),
                     Buffer<std::uint32_t>::from(fake.backend().device(1), counting(mib / 2))};
  all_reduce(members);
  CHECK(members[1].to_vector().back() == mib);
  CHECK(members[0].to_vector() == members[1].to_vector());
}

TEST_CASE("a reduction that fails part way spoils its results until they are overwritten") {
  const testing::Fake fake = start_fake();
  std::array members{Buffer<std::uint32_t>::zeroed(fake.backend().device(0), mib),
                     Buffer<std::uint32_t>::zeroed(cpu_device(), mib)};
  fake.fail("copy", Status::vendor_error, {.nth = 4});
  CHECK(status_of([&] { all_reduce(members); }) == Status::vendor_error);
  for (auto& member : members) {
    CHECK(contains(error_of([&] { member.to_vector(); }).what(), "failed part way"));
    fill(member, 2U);
  }
  all_reduce(members);
  CHECK(members[0].to_vector().back() == 4);
}

}  // namespace plugpu::test

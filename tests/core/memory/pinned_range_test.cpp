#include <random>
#include <thread>

#include "core/fixture.hpp"
#include "support/child.hpp"
#include "support/mapped_pages.hpp"

namespace plugpu::test {
namespace {

std::uint64_t driver_pins(const testing::Fake& fake) {
  return fake.count("pinning_pin_foreign") - fake.count("pinning_unpin");
}

static_assert(std::is_constructible_v<PinnedRange, Device, Words&>);
static_assert(std::is_constructible_v<PinnedRange, Device, std::span<const char>>);
static_assert(!std::is_constructible_v<PinnedRange, Device, Words>);

}  // namespace

TEST_CASE("a copy with a pinned range is only queued, and the range's end waits for it") {
  const testing::Fake fake = start_fake();
  const Device device = fake.backend().device(0);
  const auto source = Buffer<std::uint32_t>::from(device, counting(few_words));
  Words host(few_words);
  Gate gate(device.current_stream());
  std::thread opener;
  {
    const PinnedRange pinned(device, host);
    copy(host, source);
    CHECK(all_are(host, 0));
    opener = std::thread([&] { gate.open(); });
  }
  CHECK(host == counting(few_words));
  CHECK(driver_pins(fake) == 0);
  opener.join();
}

TEST_CASE("a range stays pinned until its last pin ends, and a move hands a pin on") {
  const testing::Fake fake = start_fake();
  const Device device = fake.backend().device(0);
  const Words host(few_words);
  PinnedRange first(device, host);
  PinnedRange second(fake.backend().device(1), host);
  CHECK(fake.count("pinning_pin_foreign") == 1);
  PinnedRange moved = std::move(second);
  second = PinnedRange();
  first.reset();
  first.reset();
  CHECK(driver_pins(fake) == 1);
  moved = PinnedRange();
  CHECK(driver_pins(fake) == 0);
}

TEST_CASE("what cannot be pinned or unpinned is refused, and nothing stays pinned") {
  const testing::Fake fake = start_fake();
  const Device device = fake.backend().device(0);
  const MappedPages pages(3);
  const auto pinning = [&](const void* memory, std::size_t size) {
    return status_of([&] { PinnedRange(device, memory, size).reset(); });
  };
  CHECK(pinning(nullptr, 0) == Status::ok);
  CHECK(pinning(nullptr, 1) == Status::invalid_argument);
  CHECK(pinning(pages.all().data(), SIZE_MAX) == Status::invalid_argument);
  CHECK(pinning(Buffer<char>(device, 1).data(), 1) == Status::wrong_device);
  pages.protect(2, 1, PROT_NONE);
  CHECK(pinning(pages.all().data(), pages.all().size_bytes()) == Status::invalid_argument);

  pages.protect(2, 1, PROT_READ);
  fake.fail("pinning_pin_foreign", Status::out_of_memory, {.nth = 2});
  CHECK(pinning(pages.all().data(), pages.all().size_bytes()) == Status::out_of_memory);
  CHECK(fake.count("pinning_unpin") == 1);

  const PinnedRange pinned(device, pages.all());
  CHECK(plugpu_memory_unpin(pages.all().data(), 1) == PLUGPU_INVALID_HANDLE);
  const Buffer<std::uint32_t> source(device, pages.all().size());
  CHECK(status_of([&] { copy(pages.all(), source); }) == Status::invalid_argument);
}

TEST_CASE("pinning a pinned buffer asks nothing of the driver") {
  const testing::Fake fake = start_fake();
  const Device device = fake.backend().device(0);
  const PinnedBuffer<char> buffer(device, kib);
  PinnedRange(device, buffer).reset();
  CHECK(fake.count("pinning_pin_foreign") + fake.count("pinning_unpin") == 0);
}

TEST_CASE("where a driver does not pin a range, its copies wait as with ordinary memory") {
  const testing::Fake fake = start_fake();
  const Device device = fake.backend().device(0);
  fake.fail("pinning_pin_foreign", Status::unsupported, {.times = fake.always});
  Words host(few_words);
  const PinnedRange pinned(device, host);
  copy(host, Buffer<std::uint32_t>::from(device, counting(few_words)));
  CHECK(host == counting(few_words));
  CHECK(fake.count("pinning_pin_foreign") == 1);
}

TEST_CASE("a read-only file goes to the driver if it is mapped shared, and not if private") {
  const testing::Fake fake = start_fake();
  const Device device = fake.backend().device(0);
  const Words words = counting(few_words);
  const std::size_t size = std::span(words).size_bytes();
  const int file = memfd_create("weights", MFD_CLOEXEC);
  REQUIRE(write(file, words.data(), size) == static_cast<ssize_t>(size));
  for (const int sharing : {MAP_SHARED, MAP_PRIVATE}) {
    void* memory = mmap(nullptr, size, PROT_READ, sharing, file, 0);
    REQUIRE(memory != MAP_FAILED);
    const std::span mapped(static_cast<const std::uint32_t*>(memory), few_words);
    PinnedRange pinned(device, mapped);
    CHECK(driver_pins(fake) == (sharing == MAP_SHARED ? 1 : 0));
    CHECK(Buffer<std::uint32_t>::from(device, mapped).to_vector() == words);
    pinned.reset();
    munmap(memory, size);
  }
  close(file);
}

TEST_CASE("a range is unpinned after its device was lost, and in the child of a fork") {
  const testing::Fake fake = start_fake();
  const Device device = fake.backend().device(0);
  Words host(few_words);
  PinnedRange pinned(device, host);
  const Buffer<std::uint32_t> source(device, few_words);
  Gate gate(device.current_stream());
  copy(host, source);
  CHECK(exit_code_of([&] { return static_cast<int>(status_of([&] { pinned.reset(); })); }) == 0);
  fake.lose_device(0);
  gate.open();
  pinned.reset();
  CHECK(driver_pins(fake) == 0);
}

TEST_CASE("the end of a range waits for a graph that copies with it") {
  const Stream stream(cpu_device());
  const StreamGuard guard(stream);
  const auto source = Buffer<std::uint32_t>::from(stream.device(), counting(few_words));
  Words host(few_words);
  PinnedRange pinned(stream.device(), host);
  const Graph graph = Graph::capture(stream, [&] { copy(host, source); });
  Gate gate(stream);
  graph.launch();
  CHECK(all_are(host, 0));
  const std::jthread opener([&] { gate.open(); });
  pinned.reset();
  CHECK(host == counting(few_words));
}

TEST_CASE("threads pin, send and unpin ranges that overlap") {
  const testing::Fake fake = start_fake();
  const Words host = counting(10'000);
  std::atomic<int> wrong{0};
  const auto work = [&](unsigned seed) {
    const Stream stream(fake.backend().device(static_cast<int>(seed % 2)));
    const StreamGuard guard(stream);
    std::minstd_rand random(seed);
    const auto any_part = [&] {
      return std::span(host).subspan(random() % (host.size() / 2), 1 + random() % few_words);
    };
    for (int round = 0; round < 100; ++round) {
      const auto part = any_part();
      const PinnedRange pinned(stream.device(), round % 2 == 0 ? part : any_part());
      const auto sent = Buffer<std::uint32_t>::from(stream.device(), part);
      wrong += std::ranges::equal(sent.to_vector(), part) ? 0 : 1;
    }
  };
  {
    std::vector<std::jthread> threads;
    for (unsigned seed = 1; seed <= 4; ++seed) {
      threads.emplace_back(work, seed);
    }
  }
  CHECK(wrong == 0);
  CHECK(driver_pins(fake) == 0);
}

}  // namespace plugpu::test

// The program's own pinned memory, and peers, over the simulated drivers.

#include <cstdio>
#include <memory>

#include "support/driver.hpp"
#include "support/mapped_pages.hpp"
#include "support/work.hpp"

namespace plugpu::test {

VENDOR_CASE("a range pinned for one vendor is only queued for both, and unpinned for both") {
  const Driver driver(vendor);
  const Driver other(other_than(vendor));
  Words host(few_words);
  PinnedRange pinned(driver.device(0), host);
  for (const Driver* one : {&driver, &other}) {
    std::ranges::fill(host, 0);
    const auto source = Buffer<std::uint32_t>::from(one->device(1), Words(few_words, pattern));
    (*one)->pause(1);
    copy(host, source);
    CHECK(all_are(host, 0));
    (*one)->resume(1);
    one->device(1).synchronize();
    CHECK(all_are(host, pattern));
  }
  pinned.reset();
  CHECK(driver->census(0).registrations + other->census(1).registrations == 0);
}

VENDOR_CASE("memory that is read-only in part is pinned as far as the driver can, and sent") {
  const Driver driver(vendor);
  const MappedPages pages(3);
  pages.protect(1, 1, PROT_READ);
  const PinnedRange pinned(driver.device(0), pages.all());
  CHECK(driver->census(0).registrations == pick(vendor, 3, 2));
  CHECK(Buffer<std::uint32_t>::from(driver.device(0), pages.all()).to_vector() ==
        counting(pages.all().size()));
}

VENDOR_CASE("a writable shared file, which no driver pins, is copied as ordinary memory") {
  const Driver driver(vendor);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  REQUIRE(file != nullptr);
  const MappedPages pages(3);
  const std::span<std::uint32_t> middle = pages.part(1, 1);
  const Words before(middle.begin(), middle.end());
  REQUIRE(write(fileno(file.get()), before.data(), middle.size_bytes()) > 0);
  REQUIRE(mmap(middle.data(), middle.size_bytes(), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
               fileno(file.get()), 0) != MAP_FAILED);

  PinnedRange pinned(driver.device(0), pages.all());
  CHECK(driver->census(0).registrations == 2);
  auto words = Buffer<std::uint32_t>::from(driver.device(0), pages.all());
  CHECK(words.to_vector() == counting(pages.all().size()));
  fill(words, pattern);
  copy(middle, words.view(0, middle.size()));
  CHECK(std::ranges::count(middle, pattern) == std::ssize(middle));
  pinned.reset();
  CHECK(driver->census(0).registrations == 0);
}

VENDOR_CASE("memory that the program registered itself is refused, and stays registered") {
  const Driver driver(vendor);
  const MappedPages pages(1);
  driver.set_device(0);
  REQUIRE(driver.call("cuMemHostRegister", "hipHostRegister", pages.all().data(),
                      pages.all().size_bytes(), 1U) == 0);
  CHECK(status_of([&] { PinnedRange(driver.device(0), pages.all()).reset(); }) ==
        Status::invalid_state);
  CHECK(driver.call("cuMemHostUnregister", "hipHostUnregister", pages.all().data()) == 0);
}

VENDOR_CASE("a range past the driver's limit is refused, and can still be copied") {
  const Driver driver(vendor, {{"PINNED_MIB", "1"}});
  const Words host = counting(300'000);
  CHECK(status_of([&] { PinnedRange(driver.device(0), host).reset(); }) == Status::out_of_memory);
  CHECK(Buffer<std::uint32_t>::from(driver.device(0), host).to_vector() == host);
}

VENDOR_CASE("a graph reads a pinned range anew at each launch") {
  const Driver driver(vendor);
  const Stream stream(driver.device(0));
  const StreamGuard guard(stream);
  Words host(few_words);
  Buffer<std::uint32_t> words(stream.device(), few_words);
  const PinnedRange pinned(stream.device(), host);
  const Graph graph = Graph::capture(stream, [&] { copy(words, host); });
  for (const std::uint32_t value : {pattern, pattern + 1}) {
    std::ranges::fill(host, value);
    graph.launch();
    CHECK(all_are(words.to_vector(), value));
  }
}

VENDOR_CASE("an unpin inside a capture is refused, and is finished after it") {
  const Driver driver(vendor);
  const Stream stream(driver.device(0));
  const Words host(few_words);
  PinnedRange pinned(stream.device(), host);
  const Graph graph = Graph::capture(
      stream, [&] { CHECK(status_of([&] { pinned.reset(); }) == Status::invalid_state); });
  stream.device().synchronize();
  CHECK(driver->census(0).registrations == 0);
}

VENDOR_CASE("asking for peer access makes no context and enables nothing") {
  const Driver driver(vendor);
  const Driver other(other_than(vendor), {{"PEER", "0"}});
  CHECK(driver.device(0).can_access_peer(driver.device(1)));
  CHECK_FALSE(other.device(0).can_access_peer(other.device(1)));
  CHECK_FALSE(driver.device(0).can_access_peer(other.device(1)));
  CHECK(driver.contexts() == "0 0");
}

}  // namespace plugpu::test

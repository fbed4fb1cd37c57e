#include "support/driver.hpp"
#include "support/work.hpp"

namespace plugpu::test {
namespace {

constexpr std::size_t words_per_mebibyte = (1 << 20) / sizeof(std::uint32_t);

// Several staging chunks, and a part of one.
constexpr std::size_t many_words = 17 * words_per_mebibyte + 3;

// Device 0 is held back, so a copy that does not wait for it reads rubbish.
void check_ordered_copy(const Driver& driver) {
  Buffer<std::uint32_t> source(driver.device(0), few_words);
  Buffer<std::uint32_t> destination(driver.device(1), few_words);
  fill(source, pattern + 1);
  copy(destination, source);
  driver.device(1).synchronize();

  driver->pause(0);
  fill(source, pattern);
  copy(destination, source);
  fill(source, 0);
  CHECK_FALSE(driver.device(1).current_stream().is_done());
  driver->resume(0);
  CHECK(all_are(destination.to_vector(), pattern));
}

void check_names_both(const Error& error, Device first, Device second) {
  INFO(error.what());
  CHECK(error.status() == Status::wrong_device);
  CHECK(contains(error.what(), first.to_string()));
  CHECK(contains(error.what(), second.to_string()));
}

}  // namespace

VENDOR_CASE("a copy between peers is direct, and ordered on both devices") {
  const Driver driver(vendor);
  check_ordered_copy(driver);
  CHECK(driver->calls(pick(vendor, "cuMemcpyPeerAsync", "hipMemcpyPeerAsync")) == 2);
  CHECK(driver->census(0).peers + driver->census(1).peers > 0);
}

VENDOR_CASE("a copy between devices that are not peers goes through the host, in order") {
  const Driver driver(vendor, {{"PEER", "0"}});
  check_ordered_copy(driver);
  CHECK(driver->calls(pick(vendor, "cuMemcpyPeerAsync", "hipMemcpyPeerAsync")) == 0);
}

VENDOR_CASE("a large copy to the other vendor is right to its last byte") {
  const Driver driver(vendor);
  const Driver other(other_than(vendor));
  const Words words = counting(many_words);
  const auto source = Buffer<std::uint32_t>::from(driver.device(0), words);
  auto destination = Buffer<std::uint32_t>::zeroed(other.device(1), many_words + 2);
  copy(destination.view(1, many_words), source);
  const Words result = destination.to_vector();
  CHECK(std::equal(words.begin(), words.end(), result.begin() + 1));
  CHECK(result.front() + result.back() == 0);
}

VENDOR_CASE("pageable host memory is free to use again when a copy returns") {
  const Driver driver(vendor);
  for (const std::size_t count : {few_words, many_words}) {
    Words words(count, pattern);
    Buffer<std::uint32_t> buffer(driver.device(1), count);
    copy(buffer, words);
    std::fill(words.begin(), words.end(), 0);
    copy(words, buffer);
    CHECK(words == Words(count, pattern));
  }
}

VENDOR_CASE("memory pinned for one vendor is only queued for the other") {
  const Driver driver(vendor);
  const Driver other(other_than(vendor));
  PinnedBuffer<std::uint32_t> pinned(driver.device(0), few_words);
  std::fill(pinned.begin(), pinned.end(), 0);
  const auto source = Buffer<std::uint32_t>::from(other.device(1), Words(few_words, pattern));
  other->pause(1);
  copy(pinned, source);
  CHECK(all_are(pinned, 0));
  other->resume(1);
  other.device(1).synchronize();
  CHECK(all_are(pinned, pattern));

  const int registered = other->census(1).registrations;
  pinned.reset();
  driver.device(0).trim();
  CHECK(other->census(1).registrations < registered);
}

VENDOR_CASE("running out of memory releases the cache first, and leaves nothing set") {
  const Driver driver(vendor, {{"MEMORY_MIB", "128"}});
  const Device device = driver.device(1);
  Buffer<std::uint32_t>(device, 70 * words_per_mebibyte).reset();
  const Buffer<std::uint32_t> larger(device, 90 * words_per_mebibyte);

  const Error error = error_of([&] { Buffer<std::uint32_t>(device, larger.size()).reset(); });
  INFO(error.what());
  CHECK(error.status() == Status::out_of_memory);
  CHECK(error.vendor_code() == out_of_memory_code);
  CHECK(contains(error.what(), device.to_string()));
  if (!is_cuda(vendor)) {
    CHECK(driver.call("", "hipPeekAtLastError") == 0);
  }
  CHECK(works(device));
}

VENDOR_CASE("memory that another stream still uses is not given out again") {
  const Driver driver(vendor);
  const Device device = driver.device(1);
  REQUIRE(works(device));
  const Stream reader(device);
  auto source = Buffer<std::uint32_t>::from(device, Words(few_words, pattern));
  Buffer<std::uint32_t> destination(device, few_words);
  device.synchronize();
  Gate gate(reader);
  {
    const StreamGuard guard(reader);
    copy(destination, source);
  }
  source.reset();
  CHECK(all_are(Buffer<std::uint32_t>::zeroed(device, few_words).to_vector(), 0));
  gate.open();
  reader.synchronize();
  CHECK(all_are(destination.to_vector(), pattern));
}

VENDOR_CASE("destroying a busy stream does not block, and its work still runs") {
  const Driver driver(vendor);
  const Device device = driver.device(1);
  auto words = Buffer<std::uint32_t>::zeroed(device, few_words);
  REQUIRE(works(device));
  driver->pause(1);
  {
    const Stream stream(device);
    const StreamGuard guard(stream);
    fill(words, pattern);
  }
  driver->resume(1);
  device.synchronize();
  CHECK(all_are(words.to_vector(), pattern));
}

VENDOR_CASE("a handle or a pointer given to the wrong backend is an error that names both") {
  const Driver driver(vendor);
  const Driver other(other_than(vendor));
  const Device ours = driver.device(1);
  const Device theirs = other.device(0);
  Buffer<float> values(ours, few_words);
  Buffer<float> foreign(theirs, few_words);
  const BufferView<float> mislabelled(theirs, values.data(), values.size());
  const Stream stream(theirs);
  Event event(ours);

  check_names_both(error_of([&] { event.record(stream); }), ours, theirs);
  check_names_both(error_of([&] { fill(mislabelled, 1.0F); }), ours, theirs);
  check_names_both(error_of([&] { copy(foreign, mislabelled); }), ours, theirs);
  check_names_both(error_of([&] { norm(mislabelled); }), ours, theirs);
  check_names_both(error_of([&] { Generator(1).uniform(mislabelled); }), ours, theirs);

  const Module module = Module::compile(theirs, affine_source);
  Buffer<std::uint32_t> words(ours, few_words);
  check_names_both(error_of([&] { launch_affine(module, words, 1); }), ours, theirs);
  CHECK(works(ours));
  CHECK(works(theirs));
}

VENDOR_CASE("a stream is adopted on its own device only") {
  const Driver driver(vendor);
  driver.set_device(1);
  void* native = nullptr;
  REQUIRE(driver.call("cuStreamCreateWithPriority", "hipStreamCreateWithPriority", &native, 0U,
                      -1) == 0);
  CHECK(error_of([&] { Stream::adopt(driver.device(0), native); }).status() ==
        Status::wrong_device);
  {
    const Stream adopted = Stream::adopt(driver.device(1), native);
    const StreamGuard guard(adopted);
    CHECK(adopted.priority() == 1);
    CHECK(works(driver.device(1)));
  }
  CHECK(driver.call("cuStreamDestroy", "hipStreamDestroy", native) == 0);
  driver.device(1).trim();
}

}  // namespace plugpu::test

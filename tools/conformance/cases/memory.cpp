#include <array>
#include <cstdint>

#include "conformance/case.hpp"
#include "conformance/expect.hpp"
#include "conformance/gate.hpp"
#include "conformance/subject.hpp"

namespace plugpu::conformance {
namespace {

constexpr std::uintptr_t promised_alignment = 256;

void expect_usable_memory(Device device, std::string_view when) {
  const Words sent = sample();
  expect_same(Buffer<Word>::from(device, sent).to_vector(), sent, when);
  device.synchronize();
}

CONFORMANCE_CASE(memory, "buffers are aligned, and keep their contents side by side") {
  constexpr std::array<std::size_t, 8> sizes{0,   1,     255,          256,
                                             257, 70001, mebibyte + 1, 3 * mebibyte};
  std::vector<std::pair<Buffer<Byte>, Bytes>> buffers;
  for (const std::size_t size : sizes) {
    for (Bytes contents : {sample<Byte>(size), sample<Byte>(size)}) {
      Buffer<Byte> buffer = Buffer<Byte>::from(subject.device, contents);
      expect(reinterpret_cast<std::uintptr_t>(buffer.data()) % promised_alignment == 0,
             "a buffer at {} is not aligned to {} bytes", static_cast<void*>(buffer.data()),
             promised_alignment);
      buffers.emplace_back(std::move(buffer), std::move(contents));
    }
  }
  for (const auto& [buffer, contents] : buffers) {
    expect_same(buffer.to_vector(), contents, "in one of several buffers");
  }
}

CONFORMANCE_CASE(memory, "running out is a clean error, and the next call works") {
  const Words sent = sample();
  const Buffer<Word> bystander = Buffer<Word>::from(subject.device, sent);
  for (const std::size_t size : {too_many_bytes, SIZE_MAX / 2}) {
    expect_error(Status::out_of_memory, fmt::format("allocating {} bytes", size),
                 [&] { Buffer<Byte>(subject.device, size); });
    subject.device.check();
    expect_usable_memory(subject.device, "after running out of memory");
  }
  expect_same(bystander.to_vector(), sent, "in a buffer from before memory ran out");
}

CONFORMANCE_CASE(memory, "what another stream still reads is not reused") {
  Buffer<Word> result = settled_buffer(subject.device);
  const Buffer<Word> overwriting = settled_buffer(subject.device);
  Buffer<Word> source = settled_buffer(subject.device);
  const Words sent = source.to_vector();
  const Stream reader(subject.device);
  Buffer<Word> unrelated = settled_buffer(subject.device);
  LateWrite<Word> earlier(reader, unrelated, sample());
  copy_on(reader, result, source);
  earlier.gate().open_soon();
  source.reset();
  constexpr std::size_t successors = 8;
  std::vector<Buffer<Word>> taken;
  while (taken.size() < successors) {
    copy(taken.emplace_back(subject.device, usual_count), overwriting);
  }
  expect_same(read_on(reader, result), sent,
              "in a copy whose source was freed while it was queued");
}

CONFORMANCE_CASE(memory, "a buffer outlives its stream and its thread, and a zeroed one is zero") {
  Buffer<Word> buffer;
  on_threads(1, [&](std::size_t) {
    const Stream stream(subject.device);
    const StreamGuard on_stream(stream);
    settled_buffer(subject.device);  // Leaves stale words in the memory that comes next.
    buffer = Buffer<Word>::zeroed(subject.device, usual_count);
  });
  subject.device.synchronize();
  expect_same(buffer.to_vector(), Words(usual_count), "in a zeroed buffer");
}

CONFORMANCE_CASE(memory, "the free that takes only a pointer waits for the device") {
  Buffer<Word> buffer = settled_buffer(subject.device);
  Handover scene(subject.device);
  scene.gate().open_soon();
  buffer.synchronize_and_reset();
  scene.gate().expect_awaited("plugpu_memory_free");
  expect_same(read_on(scene.consumer, scene.shared), scene.fresh, "after plugpu_memory_free");
}

CONFORMANCE_CASE(memory, "a limit holds, and trimming gives everything back") {
  constexpr std::size_t size = 3 * mebibyte;
  const Device device = subject.device;
  {
    const Buffer<Byte> buffer(device, size);
    const PinnedBuffer<Byte> pinned(device, size);
    const MemoryStats stats = device.memory_stats();
    expect(size <= stats.live_bytes && stats.live_bytes <= stats.reserved_bytes,
           "with a buffer of {} bytes, {} are live and {} reserved", size, stats.live_bytes,
           stats.reserved_bytes);
    device.set_memory_limit(stats.reserved_bytes);
    expect_error(Status::out_of_memory, "allocating past the limit",
                 [&] { Buffer<Byte>(device, stats.reserved_bytes); });
    device.set_memory_limit(std::nullopt);
  }
  device.trim();
  for (const MemoryStats& stats : {device.memory_stats(), device.pinned_memory_stats()}) {
    expect(stats.reserved_bytes == 0, "{} bytes are still reserved after a trim",
           stats.reserved_bytes);
  }
  expect_usable_memory(device, "after a trim");
}

}  // namespace
}  // namespace plugpu::conformance

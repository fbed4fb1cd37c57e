// Pinning the program's own memory.

#include <plugpu/abi/ext/pinning.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "conformance/case.hpp"
#include "conformance/expect.hpp"
#include "conformance/gate.hpp"
#include "conformance/subject.hpp"

namespace plugpu::conformance {
namespace {

// A file in memory, mapped as a model's weights are.
class ReadOnlyFile {
 public:
  explicit ReadOnlyFile(const Bytes& contents) : size_(contents.size()) {
    const int file = memfd_create("plugpu-check", MFD_CLOEXEC);
    if (write(file, contents.data(), size_) == static_cast<ssize_t>(size_)) {
      data_ = mmap(nullptr, size_, PROT_READ, MAP_SHARED, file, 0);
    }
    close(file);
    if (data_ == MAP_FAILED) {
      skip("this system cannot map a file in memory");
    }
  }
  ~ReadOnlyFile() { munmap(data_, size_); }
  ReadOnlyFile(const ReadOnlyFile&) = delete;
  ReadOnlyFile& operator=(const ReadOnlyFile&) = delete;

  [[nodiscard]] std::span<const Byte> bytes() const {
    return {static_cast<const Byte*>(data_), size_};
  }

 private:
  std::size_t size_;
  void* data_ = MAP_FAILED;
};

// Sends `host` up, and brings other bytes down into it.
void expect_round_trip(Device device, std::span<Byte> host, std::string_view what) {
  scramble(std::as_writable_bytes(host));
  expect_same(Buffer<Byte>::from(device, host).to_vector(), host, what);
  const Bytes fresh = sample<Byte>(host.size());
  copy(host, Buffer<Byte>::from(device, fresh));
  device.current_stream().synchronize();
  expect_same(host, fresh, what);
}

CONFORMANCE_CASE(memory, "copies within and across the edges of pinned ranges are exact") {
  constexpr std::size_t part = 50'001;
  Bytes memory(5 * part);
  const auto parts = [&](std::size_t first, std::size_t count) {
    return std::span(memory).subspan(first * part, count * part);
  };
  const auto expect_all_exact = [&](std::string_view what) {
    for (std::size_t first = 0; first < 5; ++first) {
      for (std::size_t count = 1; first + count <= 5; ++count) {
        expect_round_trip(subject.device, parts(first, count), what);
      }
    }
  };
  PinnedRange one(subject.device, parts(1, 2));
  expect_all_exact("with one range pinned");
  PinnedRange overlapping(subject.device, parts(2, 2));
  expect_all_exact("with two ranges pinned that overlap");
  one.reset();
  expect_all_exact("after the first of two overlapping ranges was unpinned");
  overlapping.reset();
  expect_all_exact("after all was unpinned");
}

CONFORMANCE_CASE(memory, "a file that is mapped read-only can be pinned and sent") {
  for (int round = 0; round < 2; ++round) {  // The second file may get the addresses of the first.
    const Bytes contents = sample<Byte>(mebibyte + 3);
    const ReadOnlyFile file(contents);
    const PinnedRange pinned(subject.device, file.bytes());
    expect_same(Buffer<Byte>::from(subject.device, file.bytes()).to_vector(), contents,
                "sent from the file");
  }
}

CONFORMANCE_CASE(memory, "a copy with a pinned range is only queued, and unpinning waits for it") {
  const auto pinning = subject.backend().extension<plugpu_ext_pinning>(PLUGPU_EXT_PINNING);
  Words host(usual_count);
  PinnedRange pinned(subject.device, host);
  Handover scene(subject.device);
  scene.gate().require_hold();
  if (pinning && pinning->table->struct_size >= sizeof(plugpu_ext_pinning) &&
      pinning->table->pin_foreign != nullptr) {
    copy_on(scene.producer, host, scene.shared);
    scene.gate().expect_not_awaited("a copy to a pinned range");
    scene.gate().open_soon();
  } else {
    scene.gate().open_soon();
    copy_on(scene.producer, host, scene.shared);
  }
  pinned.reset();
  scene.gate().expect_awaited("unpinning a range that a busy stream writes");
  expect_same(host, scene.fresh, "in the range after it was unpinned");
}

CONFORMANCE_CASE(peers, "a range that is pinned for one backend serves another") {
  Bytes memory(mebibyte + 1);
  for (const auto& [first, second] :
       {std::pair(subject.device, subject.peer()), {subject.peer(), subject.device}}) {
    const PinnedRange pinned(first, memory);
    expect_round_trip(second, memory, "with the backend that did not pin it");
    expect_round_trip(first, memory, "with the backend that pinned it");
  }
}

}  // namespace
}  // namespace plugpu::conformance

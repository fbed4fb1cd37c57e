#include <algorithm>

#include "conformance/case.hpp"
#include "conformance/expect.hpp"
#include "conformance/gate.hpp"
#include "conformance/ordering.hpp"
#include "conformance/places.hpp"
#include "conformance/subject.hpp"

namespace plugpu::conformance {
namespace {

CONFORMANCE_CASE(copies, "to and from pageable memory, any size and alignment is exact") {
  const Place host{Place::Kind::pageable, subject.device};
  expect_exact_copies(on(subject.device), host);
  expect_exact_copies(host, on(subject.device));
}

CONFORMANCE_CASE(copies, "to and from pinned memory, any size and alignment is exact") {
  const Place pinned{Place::Kind::pinned, subject.device};
  expect_exact_copies(on(subject.device), pinned);
  expect_exact_copies(pinned, on(subject.device));
}

CONFORMANCE_CASE(copies, "within the device, any size and alignment is exact") {
  const Stream stream(subject.device);
  const StreamGuard on_stream(stream);
  expect_exact_copies(on(subject.device), on(subject.device));
}

CONFORMANCE_CASE(copies, "between two devices, any size and alignment is exact") {
  expect_exact_copies(on(subject.sibling()), on(subject.device));
  expect_exact_copies(on(subject.device), on(subject.sibling()));
}

CONFORMANCE_CASE(copies, "a large one arrives whole") {
  // Setting it up and reading it back are the large copies from and to pageable memory.
  expect_exact_large_copy(on(subject.find_sibling().value_or(subject.device)), on(subject.device));
}

CONFORMANCE_CASE(copies, "pageable memory may be reused as soon as the call returns") {
  for (const std::size_t count : {usual_count, 2 * mebibyte}) {
    const Stream stream(subject.device);
    Buffer<Word> target = settled_buffer(subject.device, count);
    const Words sent = sample(count);
    Words host = sent;
    LateWrite<Word> earlier(stream, target, sample(count));
    earlier.gate().open_soon();
    copy_on(stream, target, host);
    std::fill(host.begin(), host.end(), 0);
    expect_same(read_on(stream, target), sent,
                "after a copy to a busy stream, whose source was then overwritten");
  }
}

CONFORMANCE_CASE(copies, "one to the host follows the stream's earlier work") {
  Handover pageable(subject.device);
  pageable.gate().open_soon();
  expect_same(read_on(pageable.producer, pageable.shared), pageable.fresh,
              "in pageable memory, copied from a busy stream");

  PinnedBuffer<Word> host(subject.device, usual_count);
  Handover pinned(subject.device);
  pinned.gate().open_soon();
  copy_on(pinned.producer, host, pinned.shared);
  pinned.producer.synchronize();
  expect_same(host, pinned.fresh, "in pinned memory, copied from a busy stream");
}

CONFORMANCE_CASE(copies, "one between two devices is ordered on both") {
  expect_copy_ordered_on_both(subject.sibling(), subject.device);
}

}  // namespace
}  // namespace plugpu::conformance

#include <plugpu/abi/ext/graph.h>

#include <algorithm>

#include "conformance/case.hpp"
#include "conformance/expect.hpp"
#include "conformance/gate.hpp"
#include "conformance/places.hpp"
#include "conformance/subject.hpp"

namespace plugpu::conformance {
namespace {

// `usual_count` words are a matrix of this shape, with two halves and a column to spare.
constexpr std::size_t strided_rows = 77;
constexpr std::size_t strided_columns = 13;
constexpr std::size_t half_columns = 6;
static_assert(strided_rows * strided_columns == usual_count);

template <class Range>
auto left_half(Range&& words) {
  return MatrixView(words, strided_rows, half_columns, strided_columns);
}

// `to`, with the left half of `from` from that column on.
Words with_left_half(Words to, std::span<const Word> from, std::size_t column = 0) {
  for (std::size_t start = 0; start < usual_count; start += strided_columns) {
    std::copy_n(&from[start], half_columns, &to[start + column]);
  }
  return to;
}

CONFORMANCE_CASE(copies, "strided rows are exact to and from the host, and their gaps untouched") {
  for (const Place::Kind kind : {Place::Kind::pageable, Place::Kind::pinned}) {
    expect_exact_strided_copies(on(subject.device), {kind, subject.device});
    expect_exact_strided_copies({kind, subject.device}, on(subject.device));
  }
}

CONFORMANCE_CASE(copies, "strided rows are exact within the device, and within one matrix") {
  const Stream stream(subject.device);
  const StreamGuard on_stream(stream);
  expect_exact_strided_copies(on(subject.device), on(subject.device));

  const Words before = sample();
  Buffer<Word> matrix = Buffer<Word>::from(subject.device, before);
  copy(left_half(matrix.view(half_columns, usual_count - half_columns)), left_half(matrix));
  expect_same(matrix.to_vector(), with_left_half(before, before, half_columns),
              "after a copy from the left half of a matrix to its right half");
}

CONFORMANCE_CASE(copies, "strided rows are exact between two devices") {
  expect_exact_strided_copies(on(subject.sibling()), on(subject.device));
  expect_exact_strided_copies(on(subject.device), on(subject.sibling()));
}

CONFORMANCE_CASE(copies, "large strided ones arrive whole") {
  const Place host{Place::Kind::pageable, subject.device};
  expect_exact_large_strided_copies(on(subject.device), host);
  expect_exact_large_strided_copies(host, on(subject.device));
}

CONFORMANCE_CASE(copies, "a strided one is in stream order, and then done with pageable memory") {
  const Stream stream(subject.device);
  const StreamGuard on_stream(stream);
  Buffer<Word> target = settled_buffer(subject.device);
  const Words earlier_words = sample();
  const Words sent = sample();
  Words host = sent;
  {
    LateWrite<Word> earlier(stream, target, earlier_words);
    earlier.gate().open_soon();
    copy(left_half(target), left_half(host));
    std::fill(host.begin(), host.end(), 0);
    expect_same(target.to_vector(), with_left_half(earlier_words, sent),
                "after a strided copy to a busy stream, whose source was then overwritten");
  }
  const Words fresh = sample();
  LateWrite<Word> earlier(stream, target, fresh);
  earlier.gate().open_soon();
  copy(left_half(host), left_half(target));
  expect_same(host, with_left_half(Words(usual_count), fresh),
              "in pageable memory, after a strided copy from a busy stream");
}

CONFORMANCE_CASE(peers, "strided copies to and from another backend are exact") {
  expect_exact_strided_copies(on(subject.peer()), on(subject.device));
  expect_exact_strided_copies(on(subject.device), on(subject.peer()));
  expect_exact_large_strided_copies(on(subject.device), on(subject.peer()));
}

CONFORMANCE_CASE(graphs, "captured strided copies run at each launch, and not before") {
  subject.require(PLUGPU_EXT_GRAPH);
  const Stream stream(subject.device);
  skip_if_unsupported([&] { const Graph empty = Graph::capture(stream, [] {}); });
  PinnedBuffer<Word> input(subject.device, usual_count);
  PinnedBuffer<Word> output(subject.device, usual_count);
  Buffer<Word> first = settled_buffer(subject.device);
  Buffer<Word> second = settled_buffer(subject.device);
  const Words untouched = sample();
  std::copy(untouched.begin(), untouched.end(), output.begin());
  const Graph graph = Graph::capture(stream, [&] {
    copy(left_half(first), left_half(input));
    copy(left_half(second), left_half(first));
    copy(left_half(output), left_half(second));
  });
  stream.synchronize();
  expect_same(output, untouched, "after strided copies were captured, before any launch");

  const StreamGuard on_stream(stream);
  for (const char* when : {"after a graph's first launch", "after a graph's second launch"}) {
    scramble(std::as_writable_bytes(std::span(input)));
    graph.launch();
    stream.synchronize();
    expect_same(output, with_left_half(untouched, input), when);
  }
}

}  // namespace
}  // namespace plugpu::conformance

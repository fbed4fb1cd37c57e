#include <plugpu/abi/ext/graph.h>

#include "conformance/case.hpp"
#include "conformance/expect.hpp"
#include "conformance/gate.hpp"
#include "conformance/subject.hpp"

namespace plugpu::conformance {
namespace {

CONFORMANCE_CASE(graphs, "captured work runs at each launch, in stream order, and not before") {
  subject.require(PLUGPU_EXT_GRAPH);
  const Stream capturing(subject.device);
  Buffer<Word> input = settled_buffer(subject.device);
  Buffer<Word> output = settled_buffer(subject.device);
  const Words untouched = output.to_vector();
  const Word mark = sample(1).front();
  const Graph graph = Graph::capture(capturing, [&] {
    expect(capturing.is_capturing(), "a stream under capture says that it is not");
    copy(output, input);
    fill(output.view(0, 1), mark);
  });
  expect(!capturing.is_capturing(), "a stream is still capturing after the capture ended");
  expect_same(read_on(capturing, output), untouched, "after a capture, before any launch");

  const Stream other(subject.device);
  for (const StreamView stream :
       {capturing.view(), other.view(), subject.device.default_stream()}) {
    Words expected = sample();
    LateWrite<Word> earlier(stream, input, expected);
    earlier.gate().open_soon();
    const StreamGuard on_stream(stream);
    graph.launch();
    expected.front() = mark;
    expect_same(output.to_vector(), expected, "after a launch on a busy stream");
  }
}

CONFORMANCE_CASE(graphs, "memory that a graph uses stays valid as long as the graph") {
  subject.require(PLUGPU_EXT_GRAPH);
  const Device device = subject.device;
  const Stream stream(device);
  const StreamGuard on_stream(stream);
  const Words sent = sample();
  Buffer<Word> input = Buffer<Word>::from(device, sent);
  Buffer<Word> output = settled_buffer(device);
  Graph graph = Graph::capture(stream, [&] {
    // Too large for what the cache holds, so that the plugin is asked during the capture.
    Buffer<Word> scratch(device, 2 * mebibyte);
    copy(scratch.view(0, usual_count), input);
    copy(output, scratch.view(0, usual_count));
  });
  input.reset();
  device.trim();
  const Buffer<Word> successor = settled_buffer(device);
  graph.launch();
  graph = Graph();
  expect_same(output.to_vector(), sent, "after a launch whose input and graph were destroyed");
  device.synchronize();
}

CONFORMANCE_CASE(graphs, "what cannot be replayed is refused, and the capture goes on") {
  subject.require(PLUGPU_EXT_GRAPH);
  const Stream stream(subject.device);
  const Buffer<Word> input = settled_buffer(subject.device);
  Buffer<Word> output = settled_buffer(subject.device);
  const auto refused = [](const char* what, const std::function<void()>& action) {
    expect_error(Status::invalid_state, fmt::format("capturing {}", what), action);
  };
  refused("the default stream",
          [&] { const Graph never = Graph::capture(subject.device.default_stream(), [] {}); });
  const Graph graph = Graph::capture(stream, [&] {
    refused("a random draw", [&] { Generator(1).bits(output); });
    refused("a host function", [&] { stream.enqueue([] {}); });
    refused("a copy to ordinary memory", [&] { input.to_vector(); });
    refused("a synchronize", [&] { stream.synchronize(); });
    copy(output, input);
  });
  graph.launch();
  expect_same(output.to_vector(), input.to_vector(), "after a capture that saw refusals");
}

}  // namespace
}  // namespace plugpu::conformance

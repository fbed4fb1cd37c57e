#include <plugpu/abi/ext/graph.h>

#include <array>

#include "conformance/affine.hpp"
#include "conformance/case.hpp"
#include "conformance/expect.hpp"
#include "conformance/gate.hpp"
#include "conformance/subject.hpp"

namespace plugpu::conformance {
namespace {

// A plugin may offer the extension over a driver that is too old for it.
void require_graphs(const Subject& subject) {
  subject.require(PLUGPU_EXT_GRAPH);
  const Stream stream(subject.device);
  skip_if_unsupported([&] { const Graph empty = Graph::capture(stream, [] {}); });
}

// A plugin says that it has none by refusing the first event.
void require_forks(const Subject& subject) {
  require_graphs(subject);
  const Stream stream(subject.device);
  const Graph graph = Graph::capture(stream, [&] {
    try {
      const Event event = stream.record();
    } catch (const Error& error) {
      if (error.status() == Status::invalid_state && error.vendor_code() == 0) {
        skip(error.what());
      }
      throw;
    }
  });
}

CONFORMANCE_CASE(graphs, "captured work runs at each launch, in stream order, and not before") {
  require_graphs(subject);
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

CONFORMANCE_CASE(graphs, "a captured kernel runs once at each launch, and not in the capture") {
  constexpr Word factor = 3;
  require_graphs(subject);
  const Module module = compile_affine(subject);
  const Kernel kernel = module.kernel(affine_name);
  Buffer<Word> words = settled_buffer(subject.device);
  Words expected = words.to_vector();
  const Stream stream(subject.device);
  const StreamGuard on_stream(stream);
  const std::uint64_t count = words.size();
  const Graph graph = Graph::capture(stream, [&] {
    kernel.launch(subject.device.launch_shape(count), words, words, factor, count);
  });
  expect_same(words.to_vector(), expected, "after a kernel was captured, before any launch");
  for (const char* when : {"after a graph's first launch", "after a graph's second launch"}) {
    graph.launch();
    expected = affine_of(expected, factor);
    expect_same(words.to_vector(), expected, when);
  }
}

CONFORMANCE_CASE(graphs, "an event from before a capture works during it, and does not break it") {
  require_graphs(subject);
  const Stream stream(subject.device);
  const Stream other(subject.device);
  const Buffer<Word> input = settled_buffer(subject.device);
  Buffer<Word> output = settled_buffer(subject.device);
  const Event earlier = stream.record();
  const Graph graph = Graph::capture(stream, [&] {
    expect(earlier.is_done(), "an event is not done, though a capture waits for its stream");
    earlier.synchronize();
    other.wait(earlier);
    other.synchronize();
    copy(output, input);
  });
  graph.launch();
  expect_same(output.to_vector(), input.to_vector(), "after a capture beside an earlier event");
}

CONFORMANCE_CASE(graphs, "a wait for another device works or is refused, and breaks no capture") {
  require_graphs(subject);
  const Device sibling = subject.sibling();
  const Stream stream(subject.device);
  const Buffer<Word> input = settled_buffer(subject.device);
  Buffer<Word> output = settled_buffer(subject.device);
  settled_buffer(sibling);
  const Graph graph = Graph::capture(stream, [&] {
    try {
      sibling.synchronize();
    } catch (const Error& error) {
      expect(error.status() == Status::invalid_state, "waiting for another device gave: {}",
             error.what());
    }
    sibling.trim();
    copy(output, input);
  });
  graph.launch();
  expect_same(output.to_vector(), input.to_vector(),
              "after a capture beside a wait for another device");
}

CONFORMANCE_CASE(graphs, "memory that a graph uses stays valid as long as the graph") {
  require_graphs(subject);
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
  require_graphs(subject);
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
    refused("a copy to pageable memory", [&] { input.to_vector(); });
    refused("a synchronize", [&] { stream.synchronize(); });
    copy(output, input);
  });
  graph.launch();
  expect_same(output.to_vector(), input.to_vector(), "after a capture that saw refusals");
}

CONFORMANCE_CASE(graphs, "a capture forks to other streams, which wait for each other and join") {
  constexpr std::size_t relays = 6;
  require_forks(subject);
  const Device device = subject.device;
  const Stream stream(device);
  const Stream lasting(device);
  Buffer<Word> input = settled_buffer(device);
  Buffer<Word> output = settled_buffer(device);
  const Words untouched = output.to_vector();
  const Graph graph = Graph::capture(stream, [&] {
    const Stream passing(device);
    const std::array<StreamView, 3> streams{lasting, passing, device.per_thread_stream()};
    Buffer<Word> relay(device, usual_count);
    copy(relay, input);
    Event done = stream.record();
    for (std::size_t turn = 0; turn < relays; ++turn) {
      const StreamView fork = streams.at(turn % streams.size());
      fork.wait(done);
      expect(fork.is_capturing(), "a stream that a capture forked to says that it is not captured");
      const StreamGuard on_fork(fork);
      Buffer<Word> next(device, usual_count);
      copy(next, relay);
      relay = std::move(next);
      done.record(fork);
    }
    stream.wait(done);
    copy(output, relay);
  });
  expect(!lasting.is_capturing(), "a fork is still captured after the capture ended");
  expect_same(read_on(lasting, output), untouched, "after a forked capture, before any launch");
  for (const StreamView launching : {stream.view(), lasting.view()}) {
    const StreamGuard on_stream(launching);
    const Words sent = sample();
    copy(input, sent);
    graph.launch();
    expect_same(output.to_vector(), sent, "after the launch of a forked graph");
  }
}

CONFORMANCE_CASE(graphs, "a fork that is not joined is an error, and leaves its streams usable") {
  require_forks(subject);
  const Stream stream(subject.device);
  const Stream fork(subject.device);
  const Buffer<Word> input = settled_buffer(subject.device);
  Buffer<Word> output = settled_buffer(subject.device);
  const auto fork_and_copy = [&] {
    fork.wait(stream.record());
    copy_on(fork, output, input);
  };
  const Words untouched = output.to_vector();
  expect_error(Status::invalid_state, "ending a capture with a fork that is not joined",
               [&] { const Graph never = Graph::capture(stream, fork_and_copy); });
  expect_same(read_on(fork, output), untouched, "after a capture that failed");
  const StreamGuard on_stream(stream);
  Graph::capture(stream, [&] {
    fork_and_copy();
    stream.wait(fork.record());
  }).launch();
  expect_same(output.to_vector(), input.to_vector(), "after a second capture, which joined");
}

CONFORMANCE_CASE(graphs, "an update changes later launches, and not those that are queued") {
  require_graphs(subject);
  const Device device = subject.device;
  const Stream capturing(device);
  const Stream launching(device);
  Buffer<Word> input = settled_buffer(device);
  std::array outputs{settled_buffer(device), settled_buffer(device), settled_buffer(device)};
  const auto relay_to = [&](Buffer<Word>& output) {
    Buffer<Word> relay(device, usual_count);
    copy(relay, input);
    copy(output, relay);
  };
  Graph graph = Graph::capture(capturing, [&] { relay_to(outputs[0]); });
  const Words sent = sample();
  LateWrite<Word> earlier(launching, input, sent);
  earlier.gate().open_soon();
  const StreamGuard on_stream(launching);
  graph.launch();
  graph.update(capturing, [&] { relay_to(outputs[1]); });
  graph.launch();
  graph.update(capturing, [&] { copy(outputs[2], input); });  // Of another shape.
  graph.launch();
  expect(graph.native() != nullptr, "a graph's native handle is null");
  for (const Buffer<Word>& output : outputs) {
    expect_same(output.to_vector(), sent, "after launches with updates between them");
  }
}

CONFORMANCE_CASE(graphs, "an update gives a kernel new arguments") {
  require_graphs(subject);
  const Module module = compile_affine(subject);
  const Kernel kernel = module.kernel(affine_name);
  const StreamView stream = subject.device.per_thread_stream();
  const StreamGuard on_stream(stream);
  Buffer<Word> words = settled_buffer(subject.device);
  Words expected = words.to_vector();
  const std::uint64_t count = words.size();
  Word factor = 1;
  const auto launch = [&] {
    kernel.launch(subject.device.launch_shape(count), words, words, factor, count);
  };
  Graph graph = Graph::capture(stream, launch);
  for (const Word later : {3U, 5U, 7U}) {
    factor = later;
    graph.update(stream, launch);
    graph.launch();
    expected = affine_of(expected, factor);
  }
  expect_same(words.to_vector(), expected, "after three updates of a kernel's argument");
}

}  // namespace
}  // namespace plugpu::conformance

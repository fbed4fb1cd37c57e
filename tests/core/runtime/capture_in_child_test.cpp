// What the child of a fork finds of the captures that were open on the CPU.

#include <string>
#include <thread>

#include "core/fixture.hpp"
#include "support/child.hpp"
#include "support/emulator.hpp"

namespace plugpu::test {
namespace {

struct ForkedCapture {
  // Calls `meanwhile` with both streams in the capture.
  Graph capture(auto meanwhile) {
    return Graph::capture(stream, [&] {
      Buffer<std::uint32_t> temporary(device, few_words);
      fill(temporary, pattern);
      side.wait(stream.record());
      const StreamGuard on_side(side);
      copy(words, temporary);
      meanwhile();
      stream.wait(side.record());
    });
  }

  [[nodiscard]] bool replays(const Graph& graph) {
    fill(words, 0U);
    graph.launch();
    return all_are(words.to_vector(), pattern);
  }

  std::string use_everything() {
    device.synchronize();
    for (const StreamView one : {stream.view(), side.view()}) {
      const StreamGuard on_stream(one);
      if (one.is_capturing() || !works(device)) {
        return "a stream does not work";
      }
    }
    device.trim();
    return replays(capture([] {})) ? "fine" : "a new graph does not work";
  }

  Device device = cpu_device();
  Stream stream{device};
  Stream side{device};
  Buffer<std::uint32_t> words{device, few_words};
};

}  // namespace

TEST_CASE_METHOD(ForkedCapture, "another thread's capture is over in the child of a fork") {
  skip_under_emulator(aborts_after_a_fork);
  StreamGate gate;
  Graph graph;
  std::thread capturing([&] { graph = capture([&] { gate(); }); });
  CHECK(eventually([&] { return gate.was_entered(); }));
  CHECK(in_child([&] { return use_everything(); }) == "fine");
  gate.open();
  capturing.join();
  CHECK(replays(graph));
}

TEST_CASE_METHOD(ForkedCapture, "the capture of the thread that forks goes on in the child") {
  const auto end_it = [&] {
    stream.wait(side.record());
    plugpu_graph graph = nullptr;
    check(plugpu_stream_end_capture(stream.handle(), &graph));
    check(plugpu_graph_launch(graph));
    return all_are(words.to_vector(), pattern) ? "fine" : "the graph lost its work";
  };
  CHECK(replays(capture([&] { CHECK(in_child(end_it) == "fine"); })));
}

}  // namespace plugpu::test

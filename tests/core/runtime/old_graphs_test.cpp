// What the core does for a plugin whose graphs have neither `capture_flags` nor `update`.

#include <stdexcept>

#include "core/fixture.hpp"

namespace plugpu::test {
namespace {

Device device_with_old_graphs() {
  set_env("PLUGPU_PLUGIN_PATH", built("OLD_GRAPHS_FOLDER"));
  set_env("PLUGPU_BACKENDS", "oldgraphs");
  set_env("PLUGPU_OLDGRAPHS_WRAPS", built("CPU_PLUGIN"));
  return Device::parse("oldgraphs:0");
}

struct OldGraphs {
  void relay(std::uint32_t value) {
    Buffer<std::uint32_t> temporary(device, few_words);
    fill(temporary, value);
    copy(words, temporary);
  }

  [[nodiscard]] bool gives(const Graph& graph, std::uint32_t value) {
    fill(words, 0U);
    graph.launch();
    return all_are(words.to_vector(), value);
  }

  Device device = device_with_old_graphs();
  Stream stream{device};
  StreamGuard on_stream{stream};
  Buffer<std::uint32_t> words{device, few_words};
};

}  // namespace

TEST_CASE_METHOD(OldGraphs, "without forks a capture refuses events, and goes on") {
  const Stream side(device);
  const Graph graph = Graph::capture(stream, [&] {
    const Error error = error_of([&] { side.wait(stream.record()); });
    CHECK(error.status() == Status::invalid_state);
    CHECK(contains(error.what(), "captures one stream only"));
    CHECK_FALSE(side.is_capturing());
    relay(pattern);
  });
  CHECK(gives(graph, pattern));
}

TEST_CASE_METHOD(OldGraphs, "without update a graph is built again, and keeps nothing old") {
  Graph graph = Graph::capture(stream, [&] { relay(pattern); });
  for (std::uint32_t update = 1; update <= 20; ++update) {
    const void* earlier = graph.native();
    graph.update(stream, [&] { relay(pattern + update); });
    REQUIRE(graph.native() != earlier);
    REQUIRE(gives(graph, pattern + update));
  }
  const auto give_up = [&] {
    relay(1);
    throw std::logic_error("given up");
  };
  CHECK_THROWS_AS(graph.update(stream, give_up), std::logic_error);
  CHECK(gives(graph, pattern + 20));

  graph = {};
  words.reset();
  device.trim();
  CHECK(device.memory_stats().reserved_bytes == 0);
}

TEST_CASE_METHOD(OldGraphs, "without update a queued launch keeps its work and its memory") {
  const Stream launching(device);
  auto input = Buffer<std::uint32_t>::from(device, counting(few_words));
  Graph graph = Graph::capture(stream, [&] { copy(words, input); });
  input.reset();
  Gate gate(launching);
  {
    const StreamGuard on_launching(launching);
    graph.launch();
  }
  graph.update(stream, [] {});
  const auto successor = Buffer<std::uint32_t>::zeroed(device, few_words);
  stream.synchronize();
  gate.open();
  launching.synchronize();
  CHECK((words.to_vector() == counting(few_words)));
}

}  // namespace plugpu::test

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "support/driver.hpp"
#include "support/work.hpp"

namespace plugpu::test {
namespace {

struct Updated {
  explicit Updated(Device device) : stream(device), on_stream(stream), words(device, few_words) {
    graph = Graph::capture(stream, [&] { relay(pattern); });
  }

  void relay(std::uint32_t value) {
    Buffer<std::uint32_t> temporary(words.device(), few_words);
    fill(temporary, value);
    copy(words, temporary);
  }

  [[nodiscard]] bool gives(std::uint32_t value) {
    fill(words, 0U);
    graph.launch();
    return all_are(words.to_vector(), value);
  }

  Stream stream;
  StreamGuard on_stream;
  Buffer<std::uint32_t> words;
  Graph graph;
};

std::uint64_t instantiations(const Driver& driver) {
  return driver->calls("cuGraphInstantiateWithFlags") +
         driver->calls("hipGraphInstantiateWithFlags");
}

}  // namespace

VENDOR_CASE("updates of one shape build little or nothing again, and keep nothing old") {
  constexpr std::uint32_t updates = 100;
  const Driver driver(vendor);
  Updated scene(driver.device(1));
  for (std::uint32_t update = 1; update <= updates; ++update) {
    scene.graph.update(scene.stream, [&] { scene.relay(pattern + update); });
    REQUIRE(scene.gives(pattern + update));
  }
  CHECK(instantiations(driver) == pick(vendor, 1U, 2U));  // ROCm's updates take memory.
  CHECK(driver->census(1).graphs <= 3);

  fill(scene.words, 0U);
  CHECK(driver.call("cuGraphLaunch", "hipGraphLaunch", scene.graph.native(),
                    scene.stream.native()) == 0);
  CHECK(all_are(scene.words.to_vector(), pattern + updates));
  scene.graph = {};
  scene.words.reset();
  driver.device(1).trim();
  CHECK(driver.device(1).memory_stats().reserved_bytes == 0);
  CHECK(driver->census(1).graphs == 0);
}

VENDOR_CASE("an update with as many nodes but other edges takes effect") {
  const Driver driver(vendor);
  Updated scene(driver.device(0));
  const Stream fork(driver.device(0));
  Buffer<std::uint32_t> other(driver.device(0), few_words);
  scene.graph = Graph::capture(scene.stream, [&] {
    fork.wait(scene.stream.record());
    fill(scene.words, pattern);
    const StreamGuard on_fork(fork);
    fill(other, pattern);
    scene.stream.wait(fork.record());
  });
  scene.graph.update(scene.stream, [&] { scene.relay(pattern + 1); });
  CHECK(scene.gives(pattern + 1));
}

VENDOR_CASE("an update keeps the old work's memory for the launches that are queued") {
  const Driver driver(vendor);
  const Device device = driver.device(0);
  Updated scene(device);
  const Stream launching(device);
  auto input = Buffer<std::uint32_t>::from(device, counting(few_words));
  Buffer<std::uint32_t> other(device, few_words);
  scene.graph.update(scene.stream, [&] { copy(scene.words, input); });
  input.reset();
  Gate gate(launching);
  {
    const StreamGuard on_stream(launching);
    scene.graph.launch();
  }
  scene.graph.update(scene.stream, [&] { fill(other, 0U); });
  const auto successor = Buffer<std::uint32_t>::zeroed(device, few_words);
  scene.stream.synchronize();
  gate.open();
  launching.synchronize();
  CHECK((scene.words.to_vector() == counting(few_words)));
}

VENDOR_CASE("an update that fails leaves the graph as it was, and ends the capture") {
  const Driver driver(vendor);
  Updated scene(driver.device(0));
  const Stream abroad(driver.device(1));
  const auto give_up = [&] {
    scene.relay(1);
    throw std::logic_error("given up");
  };
  CHECK_THROWS_AS(scene.graph.update(scene.stream, give_up), std::logic_error);
  CHECK(status_of([&] { scene.graph.update(abroad, [] {}); }) == Status::wrong_device);
  CHECK_FALSE(abroad.is_capturing());
  CHECK(status_of([&] { Graph().update(scene.stream, [] {}); }) == Status::invalid_handle);
  CHECK(plugpu_graph_update(scene.graph.handle(), scene.stream.handle()) == PLUGPU_INVALID_STATE);
  driver->fail_call(pick(vendor, "cuGraphInstantiateWithFlags", "hipGraphInstantiateWithFlags"), 1,
                    unknown_error_code);
  CHECK(status_of([&] { scene.graph.update(scene.stream, [&] { fill(scene.words, 0U); }); }) ==
        Status::vendor_error);
  CHECK(scene.gives(pattern));
}

TEST_CASE("cpu: a replay reads pinned memory anew, multiplies, and copies with a stride") {
  allow_backend("cpu");
  const Device device = Device::parse("cpu:0");
  const StreamGuard on_stream(device.per_thread_stream());
  PinnedBuffer<float> input(device, 4);
  auto column = Buffer<float>::zeroed(device, 2);
  const Graph graph = Graph::capture(device.per_thread_stream(), [&] {
    Buffer<float> factor(device, 4);
    Buffer<float> square(device, 4);
    copy(factor, input);
    gemm(MatrixView(square, 2, 2), MatrixView(factor, 2, 2), MatrixView(factor, 2, 2));
    copy(MatrixView(column, 2, 1, 1), MatrixView(square, 2, 1, 2));
  });
  CHECK(column.to_vector() == std::vector{0.0F, 0.0F});
  for (const float value : {1.0F, 3.0F}) {
    std::fill_n(input.data(), input.size(), value);
    graph.launch();
    CHECK(column.to_vector() == std::vector(2, 2 * value * value));
  }
}

TEST_CASE("cpu: launches of one graph on two streams take turns") {
  allow_backend("cpu");
  Updated scene(Device::parse("cpu:0"));
  const Stream second(scene.words.device());
  Gate gate(scene.stream);
  scene.graph.launch();
  const StreamGuard on_second(second);
  scene.graph.launch();
  CHECK_FALSE(second.is_done());
  gate.open();
  CHECK(all_are(scene.words.to_vector(), pattern));
}

}  // namespace plugpu::test

#include <thread>

#include "support/driver.hpp"
#include "support/work.hpp"

namespace plugpu::test {
namespace {

// A capture as a host begins it: through the vendor, in the mode that forbids the most.
class HostCapture {
 public:
  HostCapture(const Driver& driver, StreamView stream) : driver_(driver), native_(stream.native()) {
    constexpr int global_mode = 0;
    REQUIRE(driver_.call("cuStreamBeginCapture", "hipStreamBeginCapture", native_, global_mode) ==
            0);
  }

  // Fails the case if anything invalidated the capture.
  void end() {
    void* graph = nullptr;
    REQUIRE(driver_.call("cuStreamEndCapture", "hipStreamEndCapture", native_, &graph) == 0);
    REQUIRE(driver_.call("cuGraphInstantiateWithFlags", "hipGraphInstantiateWithFlags",
                         &executable_, graph, 0ULL) == 0);
    REQUIRE(driver_.call("cuGraphDestroy", "hipGraphDestroy", graph) == 0);
  }

  void launch() const {
    REQUIRE(driver_.call("cuGraphLaunch", "hipGraphLaunch", executable_, native_) == 0);
  }

  void destroy() const {
    REQUIRE(driver_.call("cuGraphExecDestroy", "hipGraphExecDestroy", executable_) == 0);
  }

 private:
  const Driver& driver_;
  void* native_;
  void* executable_ = nullptr;
};

// The temporary is freed at once, and each replay still writes and reads it.
void fill_through_temporary(Buffer<std::uint32_t>& result) {
  Buffer<std::uint32_t> temporary(result.device(), result.size());
  fill(temporary, pattern);
  copy(result, temporary);
}

void check_replay_spares_other_memory(Buffer<std::uint32_t>& result,
                                      const std::function<void()>& replay) {
  result.device().trim();
  const auto bystander = Buffer<std::uint32_t>::zeroed(result.device(), result.size());
  fill(result, 0);
  replay();
  CHECK(all_are(result.to_vector(), pattern));
  CHECK(all_are(bystander.to_vector(), 0));
}

bool gives_all_memory_back(Device device) {
  return eventually([&] {
    device.trim();
    return device.memory_stats().reserved_bytes == 0;
  });
}

void check_host_capture(const Driver& driver) {
  const Stream stream(driver.device(1));
  const StreamGuard guard(stream);
  Buffer<std::uint32_t> result(stream.device(), 1 << 20);
  HostCapture capture(driver, stream);
  CHECK(stream.is_capturing());
  fill_through_temporary(result);
  capture.end();
  check_replay_spares_other_memory(result, [&] { capture.launch(); });
  capture.destroy();
}

}  // namespace

VENDOR_CASE("a graph runs only when launched, and keeps its memory and its kernel alive") {
  const Driver driver(vendor);
  const Stream stream(driver.device(1));
  const StreamGuard guard(stream);
  auto result = Buffer<std::uint32_t>::zeroed(stream.device(), few_words);
  Graph graph = Graph::capture(stream, [&] { fill_through_temporary(result); });
  CHECK(all_are(result.to_vector(), 0));
  check_replay_spares_other_memory(result, [&] { graph.launch(); });

  Module module = Module::compile(stream.device(), affine_source);
  graph = Graph::capture(stream, [&] { launch_affine(module, result, 3); });
  module = {};
  stream.device().trim();
  graph.launch();
  graph.launch();
  graph = {};
  CHECK(all_are(result.to_vector(), affine(affine(pattern, 3), 3)));

  result.reset();
  CHECK(gives_all_memory_back(stream.device()));
  CHECK(driver->census(1).graphs == 0);
}

VENDOR_CASE("what a replay cannot repeat is refused, and the capture survives") {
  const Driver driver(vendor);
  const Driver other(other_than(vendor));
  const Device device = driver.device(1);
  const Stream stream(device);
  const StreamGuard guard(stream);
  Buffer<std::uint32_t> words(device, few_words);
  Buffer<std::uint32_t> on_peer(driver.device(0), few_words);
  Buffer<std::uint32_t> abroad(other.device(0), few_words);
  const Event foreign_event = other.device(0).current_stream().record();
  const std::vector<std::function<void()>> refused{
      [&] { Generator(1).bits(words); },   [&] { stream.enqueue([] {}); },
      [&] { stream.wait(foreign_event); }, [&] { copy(words, counting(few_words)); },
      [&] { words.to_vector(); },          [&] { copy(on_peer, words); },
      [&] { copy(words, abroad); },        [&] { stream.synchronize(); },
      [&] { device.synchronize(); },       [&] { device.trim(); },
  };
  const Graph graph = Graph::capture(stream, [&] {
    for (std::size_t index = 0; index < refused.size(); ++index) {
      INFO("action " << index);
      CHECK(error_of(refused[index]).status() == Status::invalid_state);
    }
    fill(words, pattern);
  });
  graph.launch();
  CHECK(all_are(words.to_vector(), pattern));
  CHECK(error_of([&] {
          static_cast<void>(Graph::capture(device.default_stream(), [] {}));
        }).status() == Status::invalid_state);
}

VENDOR_CASE("memory used in the host's capture lives as long as the host's graph") {
  const Driver driver(vendor);
  check_host_capture(driver);
  CHECK(gives_all_memory_back(driver.device(1)));
}

TEST_CASE("hip: memory used in the host's capture stays valid on ROCm 5, without user objects") {
  check_host_capture(Driver(rocm5, {{"VERSION", "50700000"}}));
}

VENDOR_CASE("other threads' work does not break the host's capture") {
  const Driver driver(vendor);
  const Stream captured(driver.device(1));
  const StreamGuard guard(captured);
  if (!is_cuda(vendor)) {  // ROCm can make no BLAS handle during a capture.
    for (const Device device : gpus()) {
      static_cast<void>(LibraryHandle(device, Library::blas));
      device.synchronize();
    }
  }
  HostCapture capture(driver, captured);
  int right = 0;
  std::thread([&] {
    for (const Device device : gpus()) {
      const Stream stream(device);
      const StreamGuard on_stream(stream);
      const PinnedBuffer<char> pinned(device, 1);
      const LibraryHandle blas(device, Library::blas);
      right += works(device) && norm(Buffer<float>::from(device, {3, 4})) == 5 ? 1 : 0;
      stream.record().synchronize();
    }
    driver.device(0).trim();
  }).join();
  CHECK(right == 2);
  capture.end();
}

VENDOR_CASE("freeing what the captured stream used earlier does not break the host's capture") {
  const Driver driver(vendor, {{"MEMORY_MIB", "64"}});
  const Device device = driver.device(1);
  const Stream captured(device);
  Buffer<std::uint32_t> shared(device, few_words);
  const StreamGuard guard(captured);
  Buffer<std::uint32_t> own(device, few_words);
  fill(shared, pattern);

  HostCapture capture(driver, captured);
  shared.reset();
  own.reset();
  CHECK(error_of([&] { Buffer<char>(device, 1 << 30).reset(); }).status() == Status::out_of_memory);
  CHECK(error_of([&] { device.trim(); }).status() == Status::invalid_state);
  capture.end();
  capture.destroy();
  CHECK(works(device));
  CHECK(gives_all_memory_back(device));
}

}  // namespace plugpu::test

// Each case is a process of its own, so one that crashes or hangs at exit fails.

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "core/fixture.hpp"
#include "support/child.hpp"
#include "support/emulator.hpp"

using namespace plugpu;
using namespace plugpu::test;

namespace {

// Reaches every part of the core that has a lock or a thread.
bool works_everywhere(Device device, Device other) {
  const Stream stream(device);
  const StreamGuard on_stream(stream);
  Buffer<float> values(device, mib / 2);
  device.default_generator().uniform(values.view(0, few_words));
  fill(values, 2.0F);
  stream.enqueue([kept = PinnedBuffer<char>(device, kib)] {});
  Buffer<float> copied(other, 4);
  copy(copied, values.view(0, copied.size()));
  other.current_stream().wait(stream.record());
  stream.synchronize();
  return norm(copied) == 4;
}

struct UsedWhenDestroyed {
  Stream stream{cpu_device()};
  Buffer<char> bytes{cpu_device(), kib};
  Event event = stream.record();

  UsedWhenDestroyed() = default;
  UsedWhenDestroyed(const UsedWhenDestroyed&) = delete;
  UsedWhenDestroyed& operator=(const UsedWhenDestroyed&) = delete;
  ~UsedWhenDestroyed() {
    const Error error = error_of([&] {
      const StreamGuard on_stream(stream);
      if (!works(cpu_device())) {
        std::abort();
      }
      return Device::parse("cpu:99");
    });
    if (!contains(error.what(), "cpu:99")) {
      std::abort();
    }
  }
};

// Made before the library's first use, and so destroyed after anything that the library made.
std::unique_ptr<UsedWhenDestroyed> in_a_static;

}  // namespace

TEST_CASE("objects work from the destructors of statics, thread-locals and thread keys") {
  in_a_static = std::make_unique<UsedWhenDestroyed>();
  pthread_key_t key{};
  REQUIRE(pthread_key_create(
              &key, [](void* value) { delete static_cast<UsedWhenDestroyed*>(value); }) == 0);
  std::thread([&] {
    thread_local const UsedWhenDestroyed in_a_thread_local;
    pthread_setspecific(key, new UsedWhenDestroyed);
  }).join();
  CHECK(cpu_device().memory_stats().live_allocations == 1);
}

TEST_CASE("the process exits while detached threads and streams are busy") {
  const Device other = start_fake().backend().device(0);
  static std::atomic<int> rounds{0};
  for (int i = 0; i < 3; ++i) {
    std::thread([other] {
      while (works_everywhere(cpu_device(), other)) {
        ++rounds;
      }
      std::abort();
    }).detach();
  }
  while (rounds < 20) {
    std::this_thread::yield();
  }
  CHECK(cpu_device().memory_stats().peak_live_bytes > 0);
}

TEST_CASE("the child of a fork can use the CPU, whatever other threads were doing") {
  skip_under_emulator(aborts_after_a_fork);
  skip_if_a_busy_fork_may_hang();
  set_env("PLUGPU_CPU_DEVICES", "2");
  const Device started = start_fake().backend().device(0);
  const Device cpu = cpu_device();
  const Device second = Device::parse("cpu:1");
  auto inherited = Buffer<std::uint32_t>::from(cpu, counting(few_words));
  Buffer<char> left_behind(started, kib);
  Stream stream_left_behind(started);
  std::atomic<bool> stop{false};
  std::vector<std::thread> busy;
  for (const Device other : {started, second, second}) {
    busy.emplace_back([&, other] {
      while (!stop && works_everywhere(cpu, other)) {
      }
    });
  }

  int healthy = 0;
  constexpr int children = 40;
  for (int i = 0; i < children; ++i) {
    const int code = exit_code_of([&] {
      const bool refused =
          error_of([&] { fill(left_behind, 'x'); }).status() == Status::used_after_fork;
      left_behind.reset();
      stream_left_behind = {};
      cpu.trim();
      const bool kept = inherited.to_vector() == counting(few_words);
      return refused && kept && works_everywhere(cpu, second) ? 0 : 1;
    });
    healthy += code == 0 ? 1 : 0;
  }
  stop = true;
  for (std::thread& thread : busy) {
    thread.join();
  }
  CHECK(healthy == children);
}

TEST_CASE("the child of a fork is refused a guard on a started backend's only device") {
  set_env("PLUGPU_PLUGIN_PATH", built("FAKE_FOLDER"));
  set_env("PLUGPU_FAKE_DEVICES", "1");
  const Device started = Device::parse("fake:0");
  const int code = exit_code_of([&] {
    const Error error = error_of([&] { const DeviceGuard guard(started); });
    return error.status() == Status::used_after_fork ? 0 : 1;
  });
  CHECK(code == 0);
}

TEST_CASE("a host module that embeds plugpu can be closed and opened again") {
  const std::string command = "'" + built("RELOADER") + "' '" + built("HOST_MODULE") + "'";
  CHECK(std::system(command.c_str()) == 0);  // NOLINT(cert-env33-c)
}

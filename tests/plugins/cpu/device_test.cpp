#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cfenv>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <numeric>
#include <vector>

#include "plugins/cpu/threads.hpp"
#include "plugins/driven_plugin.hpp"
#include "support/emulator.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace plugpu::test {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;

class DrivenBlas {
 public:
  explicit DrivenBlas(const DrivenCpu& cpu)
      : cpu_(cpu), table_(cpu.offered<plugpu_ext_library>(PLUGPU_EXT_LIBRARY)) {
    cpu.call(table_.create, 0, PLUGPU_LIBRARY_BLAS, &handle_);
  }
  ~DrivenBlas() { cpu_.attempt(table_.destroy, 0, PLUGPU_LIBRARY_BLAS, handle_); }
  DrivenBlas(const DrivenBlas&) = delete;
  DrivenBlas& operator=(const DrivenBlas&) = delete;

  plugpu_status gemm(void* stream, const plugpu_gemm_arguments& product) const {
    return cpu_.attempt(table_.gemm_f32, 0, stream, handle_, &product).status;
  }

 private:
  const DrivenCpu& cpu_;
  const plugpu_ext_library& table_;
  void* handle_ = nullptr;
};

plugpu_gemm_arguments square_product(std::uint64_t side, const float* a, const float* b, float* c) {
  return {sizeof(plugpu_gemm_arguments), 0, side, side, side, 1, 0, a, side, b, side, c, side};
}

// The square of a matrix whose elements are all the same.
class Squaring {
 public:
  static constexpr std::uint64_t side = 320;

  explicit Squaring(float element) : factor_(side * side, element), result_(side * side, NAN) {}

  void run(const DrivenCpu& cpu, void* stream) {
    DrivenBlas(cpu).gemm(stream,
                         square_product(side, factor_.data(), factor_.data(), result_.data()));
    cpu.call(cpu.stream_synchronize, 0, stream);
  }
  [[nodiscard]] const std::vector<float>& result() const { return result_; }
  [[nodiscard]] bool is_all(float value) const {
    return std::ranges::count(result_, value) == side * side;
  }

 private:
  std::vector<float> factor_;
  std::vector<float> result_;
};

TEST_CASE("the number of CPU devices is a setting, and a bad one is named") {
  const DrivenPlugin cpu("CPU_PLUGIN");
  int count = 0;
  for (const char* bad : {"0", "1025", "-1", "two", "2x", "1.5", "99999999999999999999999"}) {
    host_state().settings["cpu_devices"] = bad;
    const Outcome outcome = cpu.attempt(cpu.start, &count);
    CHECK(outcome.status == PLUGPU_INIT_FAILED);
    CHECK(contains(outcome.message, "PLUGPU_CPU_DEVICES"));
    CHECK(contains(outcome.message, std::string("1 to 1024, not \"") + bad));
  }
  host_state().settings["cpu_devices"] = " 1024 ";
  CHECK(cpu.get<int>(cpu.start) == 1024);
  cpu.call(cpu.set_device, 1023);
  int elsewhere = -1;
  std::thread([&] { elsewhere = cpu.get<int>(cpu.get_device); }).join();
  CHECK(elsewhere == 0);
  CHECK(cpu.get<int>(cpu.get_device) == 1023);
}

TEST_CASE("a CPU device has the processor's name and the host's memory") {
  const DrivenCpu cpu;
  const auto info = cpu.get<plugpu_device_info>(cpu.device_info, 0);
  CHECK(info.multiprocessor_count >= 1);
  CHECK(info.memory_total == host_state().memory_total);
  CHECK(cpu.get<plugpu_memory_info>(cpu.memory_info, 0, 0U).free == host_state().memory_free);
  REQUIRE(info.name[0] != '\0');
#if defined(__x86_64__)
  CHECK(std::string(info.architecture) == "x86_64");
  set_env("NAME", info.name);
  CHECK(std::system("grep -qF \": $NAME\" /proc/cpuinfo") == 0);  // NOLINT(cert-env33-c)
#endif
}

TEST_CASE("the CPU refuses memory that the host could not back, even while it is untouched") {
  host_state().memory_total = 100 * mebibyte;
  host_state().memory_free = 80 * mebibyte;
  const DrivenCpu cpu;
  void* refused = nullptr;
  for (const std::uint64_t size : {81 * mebibyte, UINT64_MAX / 2, UINT64_MAX}) {
    CHECK(cpu.attempt(cpu.allocate, 0, size, &refused).status == PLUGPU_OUT_OF_MEMORY);
  }
  void* first = cpu.get<void*>(cpu.allocate, 0, 60 * mebibyte);
  const Outcome second = cpu.attempt(cpu.allocate, 0, 60 * mebibyte, &refused);
  CHECK(second.status == PLUGPU_OUT_OF_MEMORY);
  CHECK(contains(second.message, "100 MiB"));
  cpu.call(cpu.deallocate, 0, first, 60 * mebibyte);
  for (const std::uint64_t size : {60 * mebibyte, std::uint64_t{1}}) {
    void* block = cpu.get<void*>(cpu.allocate, 0, size);
    CHECK(reinterpret_cast<std::uintptr_t>(block) % 256 == 0);
    cpu.call(cpu.deallocate, 0, block, size);
  }
}

TEST_CASE("a large CPU copy is shared among the host's threads, to the last byte") {
  const DrivenCpu cpu;
  std::vector<std::uint32_t> source(1'500'001);
  std::iota(source.begin(), source.end(), 1U);
  std::vector<std::uint32_t> destination(source.size() + 1);
  cpu.transfer(nullptr, destination.data(), source.data(), 1024);
  CHECK(host_state().parallel_tasks == 0);
  cpu.transfer(nullptr, destination.data(), source.data(), source.size() * sizeof(source[0]));
  CHECK(host_state().parallel_tasks > 1);
  CHECK(std::equal(source.begin(), source.end(), destination.begin()));
  CHECK(destination.back() == 0);
}

TEST_CASE("the CPU adopts only its own live streams, on their own device") {
  host_state().settings["cpu_devices"] = "2";
  const DrivenCpu cpu;
  const auto& interop = cpu.offered<plugpu_ext_interop>(PLUGPU_EXT_INTEROP);
  const auto check = [&](int device, void* stream) {
    int priority = 0;
    return cpu.attempt(interop.check_stream, device, &stream, &priority).status;
  };
  void* stream = cpu.new_stream();
  CHECK(interop.dlpack_device_type == 1);
  CHECK(check(0, stream) == PLUGPU_OK);
  CHECK(check(1, stream) == PLUGPU_WRONG_DEVICE);
  CHECK(check(0, &stream) == PLUGPU_INVALID_HANDLE);
  cpu.call(cpu.stream_destroy, 0, stream);
  CHECK(check(0, stream) == PLUGPU_INVALID_HANDLE);
}

TEST_CASE("the CPU's BLAS is built in, and leaves OpenBLAS to the program") {
  const DrivenCpu cpu;
  const auto& libraries = cpu.offered<plugpu_ext_library>(PLUGPU_EXT_LIBRARY);
  auto info = cpu.get<plugpu_library_info>(libraries.info, PLUGPU_LIBRARY_BLAS);
  CHECK(std::string(info.name) == "plugpu");
  CHECK(info.major + info.minor > 0);
  CHECK(cpu.attempt(libraries.info, PLUGPU_LIBRARY_DNN, &info).status == PLUGPU_UNSUPPORTED);
  std::string path;
  const auto keep = [](void* user, const plugpu_finding* finding) {
    if (std::string(finding->name) == "BLAS") {
      *static_cast<std::string*>(user) = finding->value;
    }
  };
  cpu.call(cpu.offered<plugpu_ext_diagnosis>(PLUGPU_EXT_DIAGNOSIS).examine, +keep, &path);
  CHECK(path == built("CPU_PLUGIN"));
  Squaring(1).run(cpu, nullptr);
  CHECK(dlopen("libopenblas.so.0", RTLD_LAZY | RTLD_NOLOAD) == nullptr);
}

TEST_CASE("a CPU product runs in stream order, and takes an empty sum") {
  const DrivenCpu cpu;
  const DrivenBlas blas(cpu);
  using Matrix = std::array<float, 4>;
  Matrix a{};
  const Matrix b{5, 6, 7, 8};
  Matrix c{NAN, NAN, NAN, NAN};
  void* stream = cpu.new_stream();
  StreamGate gate;
  auto product = square_product(2, a.data(), b.data(), c.data());
  product.flags = PLUGPU_GEMM_TRANSPOSE_B;
  cpu.enqueue(stream, gate);
  REQUIRE(blas.gemm(stream, product) == PLUGPU_OK);
  a = {1, 2, 3, 4};
  gate.open();
  cpu.call(cpu.stream_synchronize, 0, stream);
  CHECK(c == Matrix{17, 23, 39, 53});

  product.k = product.a_stride = product.b_stride = 0;
  product.beta = 2;
  REQUIRE(blas.gemm(nullptr, product) == PLUGPU_OK);
  CHECK(c == Matrix{34, 46, 78, 106});
}

TEST_CASE("a CPU product ignores the floating-point flags of its caller and of earlier ones") {
  const DrivenCpu cpu;
  void* stream = cpu.new_stream();
  const auto run_with_odd_flags = [&](Squaring& product, void* on) {
    std::fesetround(FE_UPWARD);
#ifdef __x86_64__
    constexpr unsigned flush_subnormals = 0x8040;
    _mm_setcsr(_mm_getcsr() | flush_subnormals);
#endif
    product.run(cpu, on);
    CHECK(std::fegetround() == FE_UPWARD);
    std::fesetenv(FE_DFL_ENV);
  };
  for (void* on : {stream, static_cast<void*>(nullptr)}) {
    Squaring tiny(0x1p-70F);
    run_with_odd_flags(tiny, on);
    CHECK(tiny.is_all(Squaring::side * 0x1p-140F));
    tiny.run(cpu, on);
    CHECK(tiny.is_all(Squaring::side * 0x1p-140F));

    Squaring usual(0.1F);
    Squaring odd(0.1F);
    usual.run(cpu, on);
    run_with_odd_flags(odd, on);
    CHECK((odd.result() == usual.result()));
  }
}

TEST_CASE("a CPU product is right where no thread can start") {
  const DrivenCpu cpu;
  Squaring ones(1);
  CHECK(exit_code_of([&] {
          refuse_new_threads();
          ones.run(cpu, cpu.new_stream());
          return ones.is_all(Squaring::side) ? 0 : 1;
        }) == 0);
}

TEST_CASE("a CPU product has the same bits where no memory is left") {
  if (under_sanitizer) {
    skip("a sanitizer cannot run within a limit on addresses");
  }
  skip_under_emulator("ignores RLIMIT_AS");
  const DrivenCpu cpu;
  Squaring usual(0.1F);
  Squaring starved(0.1F);
  CHECK(exit_code_of([&] {
          rlimit limit{};
          getrlimit(RLIMIT_AS, &limit);
          rlimit tight = limit;
          std::ifstream("/proc/self/statm") >> tight.rlim_cur;
          constexpr rlim_t room_for_the_stack = 128 << 10;
          tight.rlim_cur = tight.rlim_cur * getpagesize() + room_for_the_stack;
          setrlimit(RLIMIT_AS, &tight);
          starved.run(cpu, nullptr);
          setrlimit(RLIMIT_AS, &limit);
          usual.run(cpu, nullptr);
          return starved.result() == usual.result() ? 0 : 1;
        }) == 0);
}

TEST_CASE("a process may fork and exit at any moment of its first CPU product") {
  skip_under_emulator(aborts_after_a_fork);
  skip_if_a_busy_fork_may_hang();
  const DrivenCpu cpu;
  for (int round = 0; round < 20; ++round) {
    CHECK(exit_code_of([&] {
            auto* first = new Squaring(1);
            std::thread([&cpu, first] { first->run(cpu, cpu.new_stream()); }).detach();
            usleep(100 * round);
            const int code = exit_code_of([&] {
              Squaring own(1);
              own.run(cpu, cpu.new_stream());
              return own.is_all(Squaring::side) ? 0 : 1;
            });
            std::exit(code);  // NOLINT(concurrency-mt-unsafe): that is the point.
            return 1;
          }) == 0);
  }
}

TEST_CASE("the child of a fork drops pending CPU work, and can use the old streams and events") {
  skip_under_emulator(aborts_after_a_fork);
  skip_if_a_busy_fork_may_hang();
  const DrivenCpu cpu;
  void* blocked = cpu.new_stream();
  void* busy = cpu.new_stream();
  StreamGate gate;
  int cell = 0;
  cpu.enqueue(blocked, gate);
  cpu.store(blocked, cell, 1);
  const DrivenEvent pending(cpu, blocked);
  REQUIRE(eventually([&] { return gate.was_entered(); }));
  std::atomic<bool> stop{false};
  std::thread waiter([&] { cpu.call(cpu.stream_synchronize, 0, blocked); });
  std::thread worker([&] {
    std::array<int, 2> scratch{};
    while (!stop) {
      cpu.store(nullptr, scratch.front(), 1);
      cpu.store(busy, scratch.back(), 1);
      cpu.call(cpu.stream_synchronize, 0, busy);
      cpu.call(cpu.stream_destroy, 0, cpu.new_stream());
    }
  });
  for (int round = 0; round < 20; ++round) {
    CHECK(exit_code_of([&] {
            cpu.call(cpu.device_synchronize, 0);
            bool right = pending.is_done() && cell == 0;
            for (void* stream : {blocked, busy, cpu.new_stream(), static_cast<void*>(nullptr)}) {
              const int next = cell + 1;
              cpu.store(stream, cell, next);
              pending.record(stream);
              cpu.call(cpu.event_synchronize, 0, pending.native());
              right = right && cell == next;
            }
            return right ? 0 : 1;
          }) == 0);
  }
  stop = true;
  gate.open();
  worker.join();
  waiter.join();
  CHECK(cell == 1);
}

TEST_CASE("a process forks and exits while its CPU streams are inside products") {
  skip_if_a_busy_fork_may_hang();
  const DrivenCpu cpu;
  const DrivenBlas blas(cpu);
  const int code = exit_code_of([&] {
    constexpr std::uint64_t side = 256;
    static auto* ones = new std::vector<float>(side * side, 1);
    static auto* results = new std::vector<float>(2 * side * side);
    static StreamGate never_opened;
    cpu.enqueue(cpu.new_stream(), never_opened);
    void* stream = cpu.new_stream();
    auto product = square_product(side, ones->data(), ones->data(), results->data());
    for (int round = 0; round < 2000; ++round) {
      blas.gemm(stream, product);
    }
    product.c += side * side;
    const int inner = exit_code_of([&] {
      blas.gemm(nullptr, product);
      return results->back() == side ? 0 : 1;
    });
    std::exit(inner);  // NOLINT(concurrency-mt-unsafe): that is the point.
    return 1;
  });
  CHECK(code == 0);
}

}  // namespace
}  // namespace plugpu::test

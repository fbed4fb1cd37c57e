// How the CPU runs a kernel's blocks and threads.

#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <numeric>
#include <thread>

#include "plugins/cpu/cpu_module.hpp"
#include "support/child.hpp"
#include "support/emulator.hpp"
#include "support/gate.hpp"

namespace plugpu::test {
namespace {

constexpr const char* block_kernels = R"(
__device__ unsigned thread() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
__device__ unsigned threads() { return blockDim.x * blockDim.y * blockDim.z; }
__device__ unsigned block() {
  return blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
}

// Only every `period`th block waits, and of its threads only those from `first` on.
__global__ void number(int* out, unsigned period, unsigned first) {
  if (block() % period == 1 && thread() >= first) __syncthreads();
  out[block() * threads() + thread()] += 1 + block() * threads() + thread();
}

__global__ void rotate(int* __restrict__ values, int steps) {
  extern __shared__ int dynamic[];
  extern __shared__ unsigned same[];
  __shared__ int fixed[1024];
  int* mine = values + block() * threads();
  const unsigned next = (thread() + 1) % threads();
  for (int step = 0; step < steps; step += 3) {
    dynamic[thread()] = mine[thread()];
    __syncthreads();
    fixed[thread()] = same[next];
    __syncthreads();
    mine[thread()] = fixed[next];
    __syncthreads();
    const int taken = mine[next];
    __syncthreads();
    mine[thread()] = taken;
  }
}

__global__ void count_as_they_leave(int* out) {
  for (unsigned round = 0; round <= threadIdx.x; ++round) out[threadIdx.x] = __syncthreads_count(1);
}

__global__ void distant(int* out, unsigned first) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (blockIdx.x >= first) out[index - first * blockDim.x] += 1 + index - first * blockDim.x;
}

__global__ void large_frames(int* out) {
  volatile int own[100000];
  for (int i = 0; i < 100000; i += 500) own[i] = threadIdx.x;
  __syncthreads();
  int sum = 0;
  for (int i = 0; i < 100000; i += 500) sum += own[i];
  out[threadIdx.x] = sum;
}
)";

constexpr const char* small_kernels = R"(
__global__ void append(int* digits, int digit) {
  __syncthreads();
  if (threadIdx.x == 0 && blockIdx.x == 0) *digits = *digits * 10 + digit;
}
__global__ void chain(volatile int* flags) {
  while (blockIdx.x != 0 && flags[blockIdx.x - 1] < 0) {}
  flags[blockIdx.x] = blockIdx.x;
})";

constexpr const char* warp_kernels = R"(#include <plugpu/kernel.cuh>
__global__ void warp_sums(int* out) {
  int sum = threadIdx.x;
  for (int step = warpSize / 2; step > 0; step /= 2) sum += __shfl_xor_sync(0xffffffff, sum, step);
  __syncthreads();
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}
__global__ void branches(int* out) {
  int inside = 0;
  if (threadIdx.x % 4 == 1) inside = __popcll(__activemask());
  out[threadIdx.x] = 100 * inside + __popcll(__activemask());
}
__global__ void halves(int* out) {
  const unsigned long long even = 0x5555555555555555;
  if (threadIdx.x < 2) return;
  out[threadIdx.x] = threadIdx.x % 2 == 0 ? __shfl_sync(even, threadIdx.x, 2)
                                          : __shfl_sync(~even, threadIdx.x, 3);
})";

constexpr const char* failing_kernels = R"(#include <plugpu/kernel.cuh>
namespace ops {
template <int Lanes> __global__ void stuck() {
  if (threadIdx.x < Lanes) __syncwarp();
  __syncthreads();
}
template __global__ void stuck<16>();
}
__global__ void checked(int* out, int bad) {
  __syncthreads();
  assert(blockIdx.x * 100 + threadIdx.x != bad);
  __syncthreads();
  *out = 7;
}
__global__ void trapping() { __trap(); }
)";

std::vector<int> counted_up(std::size_t count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::size_t volume_of(const Dim3& size) {
  return std::size_t{size.x} * size.y * size.z;
}

}  // namespace

TEST_CASE("the CPU runs each thread once, and a barrier holds a block's live threads together") {
  const Module module = cpu_module(block_kernels);
  // First, since stacks are kept. qemu ignores RLIMIT_AS.
  if (!under_sanitizer && !under_emulator()) {
    const std::string words = in_child([&] {
      Buffer<int> all = cpu_ints(1024);
      rlim_t pages = 0;
      std::ifstream("/proc/self/statm") >> pages;
      const rlim_t bytes = pages * getpagesize() + (100 << 20);
      const rlimit too_few_stacks{bytes, bytes};
      setrlimit(RLIMIT_AS, &too_few_stacks);
      module.kernel("large_frames").launch(one_block(1024), all);
      return std::string(error_of([] { the_cpu().synchronize(); }).what());
    });
    CAPTURE(words);
    CHECK(contains(words, "has no stack"));
  }

  for (LaunchShape shape : std::vector<LaunchShape>{
           {{1}, {1}}, {{101}, {33}}, {{3, 5, 2}, {5, 3, 7}}, {{1, 9}, {1, 8, 2}}, {{4}, {1024}}}) {
    const std::size_t threads = volume_of(shape.block);
    const std::vector<int> numbers = counted_up(volume_of(shape.grid) * threads);
    CAPTURE(threads);
    for (const unsigned period : {1U, 2U, 7U}) {
      for (const unsigned first : {0U, 9U}) {
        Buffer<int> out = cpu_ints(numbers.size());
        module.kernel("number").launch(shape, out, period, first);
        CHECK(out.to_vector() == numbers);
      }
    }

    constexpr int steps = 6;
    std::vector<int> rotated = numbers;
    for (auto block = rotated.begin(); block != rotated.end(); block += std::ptrdiff_t(threads)) {
      std::rotate(block, block + std::ptrdiff_t(steps % threads), block + std::ptrdiff_t(threads));
    }
    auto values = Buffer<int>::from(the_cpu(), numbers);
    shape.shared_memory = static_cast<std::uint32_t>(threads * sizeof(int));
    module.kernel("rotate").launch(shape, values, steps);
    CHECK(values.to_vector() == rotated);
  }

  Buffer<int> out = cpu_ints(5);
  module.kernel("count_as_they_leave").launch(one_block(5), out);
  CHECK(out.to_vector() == std::vector{5, 4, 3, 2, 1});
  module.kernel("large_frames").launch(one_block(5), out);
  CHECK(out.to_vector() == std::vector{0, 200, 400, 600, 800});

  // The threads' indices pass 2^31 in the middle of a block.
  constexpr unsigned first_distant = (1U << 31) / 1000 - 70;
  Buffer<int> distant = cpu_ints(72'000);
  module.kernel("distant").launch({{first_distant + 72}, {1000}}, distant, first_distant);
  CHECK(distant.to_vector() == counted_up(distant.size()));

  const Kernel rotate = module.kernel("rotate");
  const std::uint32_t most = rotate.info().max_dynamic_shared_memory;
  CHECK(rotate.info().static_shared_memory == 4096);
  CHECK(module.kernel("number").info().static_shared_memory == 0);
  CHECK(rotate.occupancy(1024, most) == 1);
  CHECK(rotate.occupancy(1, most + 1) == 0);
  CHECK(status_of([&] { rotate.launch({.shared_memory = most + 1}, out, 0); }) ==
        Status::invalid_argument);
}

TEST_CASE("the CPU's warps have the width of the setting") {
  for (const int width : {32, 64}) {
    CHECK(in_child([width] {
            set_setting("cpu_warp_size", std::to_string(width));
            const Module module = cpu_module(warp_kernels);
            constexpr int threads = 128;
            Buffer<int> sums = cpu_ints(std::size_t{3} * threads);
            Buffer<int> branches = cpu_ints(threads);
            Buffer<int> halves = cpu_ints(10);
            module.kernel("warp_sums").launch({{3}, {threads}}, sums);
            module.kernel("branches").launch(one_block(threads), branches);
            module.kernel("halves").launch(one_block(10), halves);
            the_cpu().synchronize();
            for (int thread = 0; thread < threads; ++thread) {
              const int first = thread - thread % width;
              if (sums.data()[2 * threads + thread] != width * first + width * (width - 1) / 2 ||
                  branches.data()[thread] != (thread % 4 == 1 ? 25 * width : 0) + width) {
                return "wrong in thread " + std::to_string(thread);
              }
            }
            return std::string(halves.to_vector() == std::vector{-1, -1, 2, 3, 2, 3, 2, 3, 2, 3}
                                   ? "right"
                                   : "wrong");
          }) == "right");
  }
  set_setting("cpu_warp_size", "48");
  CHECK(contains(error_of(the_cpu).what(), "must be 32 or 64"));
}

constexpr const char* spinning_kernels = R"(
#include <plugpu/kernel.cuh>
// The threads take turns from the last to the first, against the order in which they start.
__global__ void backwards(int* out, int way) {
  __shared__ int turn;
  const int own = threadIdx.x;
  turn = blockDim.x - 1;
  __syncthreads();
  if (way == 0) while (atomicAdd(&turn, 0) != own) {}
  if (way == 1) while (atomicCAS(&turn, own, -1) != own) {}
  if (way == 2) while (atomicMax(&turn, -1) != own) {}
  if (way == 3) while (*(volatile int*)&turn != own) __threadfence_block();
  atomicExch(&turn, own - 1);
  // Neither a warp's operation nor the barrier may go on without a lane that still spins.
  const int lanes = __popcll(__activemask());
  __syncthreads();
  out[blockIdx.x * blockDim.x + own] = lanes + turn;
}
// One warp polls with no atomic, and in the other one lane spins while the rest wait for it.
__global__ void relay(int* out) {
  volatile int* flags = out;
  int value = 0;
  if (threadIdx.x < 32) {
    while (!__all_sync(0xffffffff, flags[1] >= 0)) {}
    value = flags[1] + threadIdx.x;
  } else if (threadIdx.x < 64) {
    while (threadIdx.x == 37 && (value = atomicOr(out, 0)) < 0) {}
    flags[1] = __shfl_sync(0xffffffff, value, 5);
  } else {
    flags[0] = 40;
  }
  if (threadIdx.x == 2) flags[2] = value;
})";

TEST_CASE("a thread on the CPU may spin for another thread of its block") {
  set_setting("cpu_warp_size", "32");
  const Module module = cpu_module(spinning_kernels);
  for (const int way : {0, 1, 2, 3}) {
    CAPTURE(way);
    const std::uint32_t threads = way < 2 ? 96 : 8;
    Buffer<int> out = cpu_ints(std::size_t{3} * threads);
    module.kernel("backwards").launch({{3}, {threads}}, out, way);
    CHECK(out.to_vector() == std::vector(out.size(), std::min<int>(threads, 32) - 1));
  }
  Buffer<int> flags = cpu_ints(3);
  module.kernel("relay").launch(one_block(65), flags);
  CHECK(flags.to_vector() == std::vector{40, 40, 42});
}

TEST_CASE("a kernel that fails on the CPU is reported once, by name, and the device goes on") {
  const Module module =
      Module::compile(the_cpu(), KernelSource{.text = failing_kernels, .name = "mine.cu"});
  const Kernel checked = module.kernel("checked");
  Buffer<int> out = cpu_ints(1);

  module.kernel("ops::stuck<16>").launch({{50}, {64}});
  const Error stuck = error_of([] { the_cpu().synchronize(); });
  CHECK(stuck.status() == Status::vendor_error);
  CHECK(contains(stuck.what(), "ops::stuck<16>"));
  CHECK(contains(stuck.what(), "can never complete: the lanes 0xffff0000"));

  checked.launch({{5}, {64}}, out, 307);
  const std::string words = error_of([&] { static_cast<void>(out.to_vector()); }).what();
  CHECK(contains(words, "thread (7, 0, 0) of block (3, 0, 0)"));
  CHECK(contains(words, "mine.cu:11: blockIdx.x * 100 + threadIdx.x != bad"));

  const Stream healthy(the_cpu());
  {
    const Stream stream(the_cpu());
    const StreamGuard guard(stream);
    module.kernel("trapping").launch({});
    CHECK(contains(error_of([&] { stream.record().synchronize(); }).what(), "called __trap"));
    CHECK_NOTHROW(stream.synchronize());
    module.kernel("trapping").launch({});
    REQUIRE(eventually([&] { return stream.is_done(); }));
    CHECK_NOTHROW(healthy.synchronize());
  }
  CHECK_NOTHROW(Stream(the_cpu()).synchronize());
  CHECK(contains(error_of([] { the_cpu().synchronize(); }).what(), "trapping"));

  const Graph graph = Graph::capture(healthy, [&] { module.kernel("trapping").launch({}); });
  graph.launch();
  CHECK_NOTHROW(healthy.synchronize());
  CHECK(contains(error_of([] { the_cpu().default_stream().synchronize(); }).what(), "trapping"));

  fill(out, 0);
  checked.launch({{1}, {64}}, out, -1);
  CHECK(out.to_vector() == std::vector{7});
}

TEST_CASE("the CPU's kernels run in stream order, from many threads, and after a fork") {
  Module module = cpu_module(small_kernels);
  const Kernel append = module.kernel("append");
  const auto append_digits = [&] {
    auto digits = Buffer<int>::from(the_cpu(), {0});
    for (const int digit : {1, 2, 3, 4}) {
      append.launch({{8}, {40}}, digits, digit);
    }
    return digits;
  };

  std::atomic<int> right{0};
  {
    std::vector<std::jthread> threads(8);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        const Stream stream(the_cpu());
        const StreamGuard guard(stream);
        for (int round = 0; round < 20; ++round) {
          right += append_digits().to_vector().front() == 1234 ? 1 : 0;
        }
      });
    }
    for (int round = 0; round < 5 && !under_sanitizer && !under_emulator(); ++round) {
      CHECK(exit_code_of([&] { return append_digits().to_vector().front() % 100; }) == 34);
    }
  }
  CHECK(right == 8 * 20);

  Buffer<int> flags = cpu_ints(500);
  module.kernel("chain").launch({.grid = {500}}, flags);
  CHECK(flags.to_vector() == counted_up(500));

  const Stream stream(the_cpu());
  const StreamGuard guard(stream);
  auto digits = Buffer<int>::from(the_cpu(), {5});
  Gate gate(stream);
  append.launch({}, digits, 6);
  module = {};
  CHECK(*digits.data() == 5);
  gate.open();
  CHECK(digits.to_vector() == std::vector{56});
}

TEST_CASE("a process may exit while a kernel runs on the CPU") {
  const Module module = cpu_module(R"(
__global__ void endless(volatile int* started) {
  for (;;) {
    *started = 1;
    __syncthreads();
  }
})");
  // Never freed, since the kernel goes on writing to it.
  static auto* const started = new Buffer<int>(cpu_ints(1));
  const Stream stream(the_cpu());
  const StreamGuard guard(stream);
  module.kernel("endless").launch({{4}, {64}}, *started);
  CHECK(eventually([] { return std::atomic_ref(*started->data()).load() == 1; }));
}

}  // namespace plugpu::test

#include "support/sharing.hpp"

#include "plugins/cuda/hardware/hardware.hpp"
#include "plugins/cuda_hip/mapped_range.hpp"
#include "support/child.hpp"

namespace plugpu::test {
namespace {

// Asks in a child, since this process has yet to fork.
std::string name_of_real_gpu() {
  const auto count_gpus = [] {
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
  };
  if (exit_code_of(count_gpus) == 0) {
    skip("there is no NVIDIA GPU");
  }
  return "cuda:0";
}

TEST_CASE("two processes take turns on one buffer of a real GPU") {
  check_taking_turns(name_of_real_gpu());
}

TEST_CASE("memory of a real GPU can be imported after its exporter has exited") {
  check_exporter_that_has_gone(name_of_real_gpu());
}

TEST_CASE("a wait on a real GPU fails when the exporter is killed, and the memory stays") {
  check_exporter_that_is_killed(name_of_real_gpu());
}

TEST_CASE("an exporter on a real GPU goes on when the importer is killed") {
  check_importer_that_goes(name_of_real_gpu(), Going::is_killed);
}

TEST_CASE("an importer on a real GPU can exit while its stream waits") {
  // Not unwatched_gpu(), which would start CUDA before the fork.
  if (std::getenv("TEST_COMPUTE_SANITIZER") != nullptr) {
    skip("compute-sanitizer adds waits of its own");
  }
  check_importer_that_goes(name_of_real_gpu(), Going::exits);
}

TEST_CASE("real kernels and graphs use shared memory") {
  check_kernels_on_shared_memory(real_gpu());
}

TEST_CASE("a real GPU frees shared memory with its last descriptor") {
  const Device gpu = real_gpu();
  constexpr std::size_t size = std::size_t{1} << 30;
  REQUIRE(works(gpu));
  const std::uint64_t free = gpu.memory_info().free;
  const int fd = Buffer<std::byte>::shareable(gpu, size).export_fd();
  gpu.trim();
  CHECK(gpu.memory_info().free < free - size / 2);
  close(fd);
  CHECK(eventually([&] { return gpu.memory_info().free > free - size / 2; }));
}

TEST_CASE("a range of a real GPU grows and shrinks by pages") {
  check_growing_and_shrinking(real_gpu());
}

TEST_CASE("a real GPU maps pages during a capture") {
  check_mapping_during_a_capture(real_gpu());
}

TEST_CASE("a real GPU frees unmapped pages") {
  const Device gpu = real_gpu();
  constexpr std::size_t count = 512;
  DrivenPages pages(gpu);
  pages.prepare();
  pages.reserve(count);
  pages.map(0, count);
  // Free memory is the whole GPU's, so another process may spoil a measurement.
  bool was_freed = false;
  for (int attempt = 0; attempt < 5 && !was_freed; ++attempt) {
    const std::uint64_t free = gpu.memory_info().free;
    pages.unmap(1, count - 2);
    was_freed = gpu.memory_info().free > free + count / 2 * pages.page;
    pages.map(1, count - 2);
  }
  CHECK(was_freed);
}

}  // namespace
}  // namespace plugpu::test

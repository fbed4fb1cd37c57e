#include "memory.hpp"

#include <sys/mman.h>
#include <plugpu/sdk/error.hpp>
#include <plugpu/sdk/host.hpp>
#include <plugpu/sdk/record.hpp>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <string>

namespace plugpu::cpu {
namespace {

constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20;
constexpr std::uint64_t huge_page = 2 * mebibyte;

// Asking the core reads several files, which is too slow to do for each small block.
constexpr std::uint64_t bytes_between_checks = 16 * mebibyte;

constinit std::atomic<std::uint64_t> bytes_held{0};
constinit std::atomic<std::uint64_t> bytes_unchecked{0};

std::string in_mebibytes(std::uint64_t bytes) {
  return std::to_string(bytes / mebibyte) + " MiB";
}

void advise_huge_pages(void* memory, std::uint64_t size, int advice) noexcept {
  if (size >= huge_page) {
    madvise(memory, size - size % huge_page, advice);
  }
}

}  // namespace

plugpu_memory_info host_memory() noexcept {
  auto info = sdk::make_record<plugpu_memory_info>();
  sdk::host().memory_info(&info);
  return info;
}

// Pages that were never touched still count as free, so the total that we have allocated is checked
// as well.
void check_room(std::uint64_t size) {
  if (size < bytes_between_checks &&
      bytes_unchecked.fetch_add(size) + size < bytes_between_checks) {
    return;
  }
  const plugpu_memory_info host = host_memory();
  const std::uint64_t held = bytes_held.load();
  if (host.total != 0 && (size > host.free || held + size > host.total)) {
    throw sdk::Error(PLUGPU_OUT_OF_MEMORY, "this process may use " + in_mebibytes(host.total) +
                                               " of host memory, of which " +
                                               in_mebibytes(host.free) + " is free and " +
                                               in_mebibytes(held) + " is allocated here");
  }
  bytes_unchecked = 0;
}

void count_held(std::uint64_t size) noexcept {
  bytes_held += size;
}
void count_released(std::uint64_t size) noexcept {
  bytes_held -= size;
}

// From malloc and not mmap, so that sanitizers know the bounds of a block.
void* allocate_memory(std::uint64_t size, std::uint64_t alignment) {
  check_room(size);
  void* memory = nullptr;
  const int failure = posix_memalign(&memory, size >= huge_page ? huge_page : alignment, size);
  if (failure != 0) {
    throw sdk::Error(PLUGPU_OUT_OF_MEMORY, "the system refused the memory", failure);
  }
  advise_huge_pages(memory, size, MADV_HUGEPAGE);
  count_held(size);
  return memory;
}

void release_memory(void* memory, std::uint64_t size) noexcept {
  // The core has a cache of its own, and what it gives back should leave the process.
  advise_huge_pages(memory, size, MADV_DONTNEED);
  std::free(memory);  // NOLINT(cppcoreguidelines-no-malloc)
  count_released(size);
}

void copy_memory(void* destination, const void* source, std::uint64_t size) noexcept {
  constexpr std::uint64_t least_shared = 4 * mebibyte;
  constexpr std::uint64_t most_parts = 16;
  if (size < least_shared) {
    std::memcpy(destination, source, size);
    return;
  }
  // Parts are few and large, since memcpy bypasses the cache only for large sizes.
  struct Copy {
    char* destination;
    const char* source;
    std::uint64_t size;
    std::uint64_t part;
  } job{static_cast<char*>(destination), static_cast<const char*>(source), size,
        (size / most_parts / mebibyte + 1) * mebibyte};
  const auto copy_part = [](void* user, std::uint64_t index) {
    const Copy& whole = *static_cast<const Copy*>(user);
    const std::uint64_t start = index * whole.part;
    std::memcpy(whole.destination + start, whole.source + start,
                std::min(whole.part, whole.size - start));
  };
  sdk::host().parallel_for((size + job.part - 1) / job.part, copy_part, &job);
}

}  // namespace plugpu::cpu

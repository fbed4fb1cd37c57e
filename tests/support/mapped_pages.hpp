#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>

#include "support/test.hpp"

namespace plugpu::test {

// Pages whose words count up from 1, and whose protection a case may change.
class MappedPages {
 public:
  explicit MappedPages(std::size_t count)
      : count_(count),
        data_(mmap(nullptr, count * page_size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
                   -1, 0)) {
    REQUIRE(data_ != MAP_FAILED);
    std::iota(all().begin(), all().end(), 1);
  }
  ~MappedPages() { munmap(data_, count_ * page_size_); }
  MappedPages(const MappedPages&) = delete;
  MappedPages& operator=(const MappedPages&) = delete;

  [[nodiscard]] std::span<std::uint32_t> all() const { return part(0, count_); }

  [[nodiscard]] std::span<std::uint32_t> part(std::size_t first, std::size_t count) const {
    const std::size_t words = page_size_ / sizeof(std::uint32_t);
    return {static_cast<std::uint32_t*>(data_) + first * words, count * words};
  }

  void protect(std::size_t first, std::size_t count, int protection) const {
    REQUIRE(mprotect(part(first, count).data(), count * page_size_, protection) == 0);
  }

 private:
  std::size_t page_size_ = static_cast<std::size_t>(getpagesize());
  std::size_t count_;
  void* data_;
};

}  // namespace plugpu::test

#pragma once

#include <plugpu/abi/ext/combine.h>

#include <memory>
#include <span>
#include <vector>

#include "transfer/queued_copy.hpp"

namespace plugpu::core {

struct Arithmetic {
  plugpu_type type;
  plugpu_reduction reduction;
};

// The one stream that does the arithmetic of a reduction. That is its plugin's kernel where any of
// the streams has one, and otherwise a host function.
class Combiner {
 public:
  // Chooses the stream that can reach the most sources, of which each names its device's stream.
  Combiner(std::span<Stream* const> sources, Arithmetic arithmetic);

  [[nodiscard]] Stream& stream() const noexcept { return *stream_; }

  // Whether that device's memory can be an operand, as pinned memory always can. It may enable peer
  // access, and so ask before anything is queued.
  [[nodiscard]] bool reaches(const Device& device) const;

  // `pinned` owns the operands that are host memory.
  void queue(std::span<const Place> destinations, std::span<const Place> sources, std::size_t size,
             const std::shared_ptr<const void>& pinned) const;

 private:
  [[nodiscard]] bool prepare(const Device& device, const Device& peer) const;

  Arithmetic arithmetic_;
  std::size_t element_size_;
  Stream* stream_;
  bool has_kernel_ = false;
};

}  // namespace plugpu::core

#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "cuda_hip/fork_and_exit_delay.hpp"

namespace plugpu::cuda_hip {

// Keeps calls out of a vendor library once exit has begun to run its static destructors, and makes
// exit wait for the calls that are inside. Make one as soon as the library is loaded.
class LibraryLifetime {
 public:
  enum class Use : std::uint8_t { compile, create_handle, gemm, typed_gemm, other };

  // Covers one call into the library.
  class Call {
   public:
    // Throws PLUGPU_INVALID_STATE if the library's destructors may have run.
    Call(const LibraryLifetime& lifetime, Use use);
    ~Call();
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;

   private:
    ForkAndExitDelay delay_;
    const LibraryLifetime& lifetime_;
    Use use_;
  };

  explicit LibraryLifetime(const char* name);

 private:
  struct State {
    std::atomic<bool> has_ended{false};
    std::atomic<unsigned> uses_seen{0};  // A bit for each Use.
  };

  void add_exit_handler() const noexcept;

  const char* name_;
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace plugpu::cuda_hip

#pragma once

#include <plugpu/c/handles.h>

#include <cstdint>
#include <memory>

#include "loader/records.hpp"

// The reaper is a thread for work that arises where no device call is allowed, above all destroying
// what a host function captured. It starts on first need.
namespace plugpu::core {

class Chore {
 public:
  virtual ~Chore() = default;
  virtual void run() = 0;

  // The stream whose synchronize sees this chore done, if any.
  const Device* device = nullptr;
  plugpu_stream stream = nullptr;

  // The reaper's.
  Chore* next = nullptr;
  std::uint64_t number = 0;
  bool started = false;
};

// Allocates nothing in the usual case, and calls no plugin.
void hand_to_reaper(std::unique_ptr<Chore> chore) noexcept;

// Returns when the chores handed over so far for that stream, or for the whole device if it is
// null, are done. It runs those that have not started itself.
void finish_chores(const Device& device, plugpu_stream stream);

bool is_inside_chore() noexcept;

}  // namespace plugpu::core

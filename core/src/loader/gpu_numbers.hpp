#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "backend/records.hpp"

// Which devices are the GPUs behind gpu:N. Each card counts once, and a number keeps its meaning.
// Both lists include the GPUs that cannot be used since a fork.
namespace plugpu::core {

// Those of the makers' own backends, and then the cards that only a portable backend reaches. No
// portable backend is started if the list has `enough` without it.
std::vector<Device*> numbered_gpus(std::size_t enough = SIZE_MAX);

// What plugpu chooses from by itself: the first part alone unless that is empty, so that installing
// a portable plugin moves no program to another device.
std::vector<Device*> preferred_gpus();

}  // namespace plugpu::core

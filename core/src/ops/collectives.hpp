#pragma once

#include <span>

#include "ops/combiner.hpp"

// As in c/collectives.h. The lists are not empty, and two of one call are equally long.
namespace plugpu::core {

struct Member {
  Place place;
  std::size_t size;
};

void all_reduce(std::span<const Member> members, Arithmetic arithmetic);
void broadcast(std::span<const Member> members, std::size_t root);
void all_gather(std::span<const Member> destinations, std::span<const Member> sources);
void reduce_scatter(std::span<const Member> destinations, std::span<const Member> sources,
                    Arithmetic arithmetic);

}  // namespace plugpu::core

#include "transfer/spread.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "backend/peers.hpp"
#include "transfer/copy.hpp"

namespace plugpu::core {
namespace {

struct Holder {
  Place place;
  unsigned busy_until = 0;  // In copies between devices, one after the other.
};

enum class Distance { same_device, peer, through_host };

Distance distance_between(const Device& device, const Device& other) {
  if (&device == &other) {
    return Distance::same_device;
  }
  return can_access_peer(device, other) ? Distance::peer : Distance::through_host;
}

}  // namespace

void spread(std::span<const Place> destinations, std::span<const Place> holders, std::size_t size) {
  std::vector<Holder> all;
  all.reserve(holders.size() + destinations.size());
  for (const Place& place : holders) {
    all.push_back({place});
  }
  for (const Place& destination : destinations) {
    const auto cost = [&](const Holder& holder) {
      return std::pair(distance_between(*destination.device, *holder.place.device),
                       holder.busy_until);
    };
    Holder& nearest = *std::ranges::min_element(all, {}, cost);
    copy(destination, nearest.place, size);
    if (nearest.place.device != destination.device) {
      const unsigned arrival = ++nearest.busy_until;
      all.push_back({destination, arrival});
    }
  }
}

}  // namespace plugpu::core

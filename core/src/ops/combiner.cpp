#include "ops/combiner.hpp"

#include <algorithm>
#include <functional>
#include <plugpu/sdk/combine.hpp>
#include <utility>

#include "backend/peers.hpp"
#include "diagnostics/attempt.hpp"
#include "platform/workers.hpp"
#include "runtime/host_function.hpp"

namespace plugpu::core {
namespace {

struct CombinerCandidate {
  Stream* stream;
  // Where they reach equally many, the host wins: what it fetches crosses no one link twice.
  std::pair<std::size_t, bool> merit;
};

std::vector<CombinerCandidate> combiner_candidates(std::span<Stream* const> sources) {
  std::vector<CombinerCandidate> candidates;
  for (Stream* stream : sources) {
    const Device& device = stream->device;
    if (device.backend->ext.combine.run != nullptr &&
        std::ranges::find(candidates, stream, &CombinerCandidate::stream) == candidates.end()) {
      const auto reached = std::ranges::count_if(
          sources, [&](const Stream* other) { return can_access_peer(device, other->device); });
      candidates.push_back({stream, {reached, device.backend->has(PLUGPU_PLUGIN_HOST_MEMORY)}});
    }
  }
  return candidates;
}

struct CombiningOnHost {
  sdk::HostCombination combination;
  // The work of a lost device counts as done, though its host function may still be running.
  std::shared_ptr<const void> pinned;

  static plugpu_status run(void* self, plugpu_error* /*error*/) {
    static_cast<CombiningOnHost*>(self)->combination.run(parallel_for);
    return PLUGPU_OK;
  }
  static void destroy(void* self) { delete static_cast<CombiningOnHost*>(self); }
};

}  // namespace

Combiner::Combiner(std::span<Stream* const> sources, Arithmetic arithmetic)
    : arithmetic_(arithmetic),
      element_size_(sdk::combined_size(arithmetic.type, arithmetic.reduction)),
      stream_(sources.front()) {
  if (sources.size() > PLUGPU_COMBINE_MAX_OPERANDS) {
    return;
  }
  for (auto candidates = combiner_candidates(sources); !candidates.empty();) {
    const auto best = std::ranges::max_element(candidates, {}, &CombinerCandidate::merit);
    if (prepare(best->stream->device, best->stream->device)) {
      stream_ = best->stream;
      has_kernel_ = true;
      return;
    }
    candidates.erase(best);
  }
}

bool Combiner::prepare(const Device& device, const Device& peer) const {
  return call_if_supported(device, "combine_prepare", device.backend->ext.combine.prepare,
                           peer.index, arithmetic_.type, arithmetic_.reduction);
}

bool Combiner::reaches(const Device& device) const {
  const Device& own = stream_->device;
  return has_kernel_ && (&device == &own || (can_access_peer(own, device) && prepare(own, device)));
}

void Combiner::queue(std::span<const Place> destinations, std::span<const Place> sources,
                     std::size_t size, const std::shared_ptr<const void>& pinned) const {
  std::vector<plugpu_combine_operand> operands;
  operands.reserve(sources.size() + destinations.size());
  for (const std::span<const Place> places : {sources, destinations}) {
    for (const Place& place : places) {
      operands.push_back({place.data, place.index(), 0});
    }
  }
  auto arguments = make_record<plugpu_combine_arguments>();
  arguments.type = arithmetic_.type;
  arguments.reduction = arithmetic_.reduction;
  arguments.count = size / element_size_;
  arguments.sources = operands.data();
  arguments.source_count = static_cast<std::uint32_t>(sources.size());
  arguments.destinations = operands.data() + sources.size();
  arguments.destination_count = static_cast<std::uint32_t>(destinations.size());

  if (has_kernel_) {
    call_on(stream_->device, "combine_run", stream_->device.backend->ext.combine.run,
            stream_->native, static_cast<const plugpu_combine_arguments*>(&arguments));
    return;
  }
  auto work =
      std::make_unique<CombiningOnHost>(CombiningOnHost{sdk::HostCombination(arguments), pinned});
  enqueue_host_function(*stream_, CombiningOnHost::run, CombiningOnHost::destroy, work.get());
  disown(work);
}

}  // namespace plugpu::core

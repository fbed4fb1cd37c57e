// The part of Pool that gets memory from its source.

#include "memory/pool.hpp"
#include "memory/segment_map.hpp"
#include "runtime/deferred_release.hpp"

namespace plugpu::core {
namespace {

// Nothing has this much, and sums of sizes below it do not wrap.
constexpr std::size_t absurd_size = std::size_t{1} << 60;

}  // namespace

Grant Pool::grow(Arena& arena, const Request& request) {
  if (request.size > absurd_size) {
    report_out_of_memory(arena, request,
                         Failure(PLUGPU_OUT_OF_MEMORY, "no address space is that large"));
  }
  let_shortages_pass();
  Refusal refusal;
  Grant grant = grow_freely(arena, request, refusal);
  if (grant.block == nullptr) {
    grant = make_room(arena, request, refusal);
  }
  if (grant.block == nullptr) {
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access)
    report_out_of_memory(arena, request, *refusal);
  }
  return grant;
}

Grant Pool::try_find(Arena& arena, const Request& request) {
  Refusal refusal;
  const Grant grant = caching ? take(arena, request) : Grant{};
  return grant.block != nullptr ? grant : grow_freely(arena, request, refusal);
}

Grant Pool::grow_freely(Arena& arena, const Request& request, Refusal& refusal) {
  if (!caching) {
    release_some(Release::outside_captures);
    return add_memory(arena, request, refusal);
  }
  if (const Grant grant = reuse(arena, request, Need::usual); grant.block != nullptr) {
    return grant;
  }
  release_if_bloated(request);
  return add_memory(arena, request, refusal);
}

Grant Pool::add_memory(Arena& arena, const Request& request, Refusal& refusal) {
  if (!caching) {
    return add_segment(arena, request, request.size, refusal);
  }
  const std::size_t size =
      std::max(request.size, std::min(usual_segment_size(request), rules_.largest_segment));
  if (request.size_class == SizeClass::small) {
    return add_segment(arena, request, size, refusal);
  }
  if (PageSource* pages = source_->pages()) {
    if (const std::optional<Grant> grant = add_pages(*pages, arena, request, refusal)) {
      return *grant;
    }
  }
  const std::size_t least_request = release_outgrown(arena, request, size);
  const Grant grant = add_segment(arena, request, size, refusal);
  if (grant.block != nullptr) {
    lock_block(*grant.block).block->segment->least_request = least_request;
  }
  return grant;
}

Grant Pool::add_segment(Arena& arena, const Request& request, std::size_t size, Refusal& refusal) {
  Segment* segment = nullptr;
  if (!obtain_within_limit(size, refusal, [&] { segment = &source_->obtain(size); })) {
    return {};
  }
  const std::lock_guard guard(arena.lock);
  return arena.add(*segment, request);
}

// Nothing at all if there are no addresses to be had.
std::optional<Grant> Pool::add_pages(PageSource& source, Arena& arena, const Request& request,
                                     Refusal& refusal) {
  for (;;) {  // Another thread of the stream may take the pages first.
    std::unique_lock guard(arena.lock);
    if (const Grant grant = arena.take(request); grant.block != nullptr) {
      return grant;
    }
    Block* pages = arena.begin_mapping(request);
    guard.unlock();
    if (pages == nullptr) {
      Segment* segment = source.reserve(request.size);
      if (segment == nullptr) {
        return std::nullopt;
      }
      guard.lock();
      arena.add_growable(*segment);
      continue;
    }
    bool is_mapped = false;
    try {
      is_mapped = obtain_within_limit(pages->size, refusal, [&] { source.map(*pages); });
    } catch (...) {
      make_hole(*pages);
      throw;
    }
    if (!is_mapped) {
      make_hole(*pages);
      return Grant{};
    }
    lock_block(*pages).arena->end_as_free(*pages);
  }
}

bool Pool::obtain_within_limit(std::size_t size, Refusal& refusal,
                               const std::function<void()>& obtain) {
  std::unique_lock guard(lock_);
  if (size > limit_ - std::min(limit_, reserved_ + promised_)) {
    refusal.emplace(PLUGPU_OUT_OF_MEMORY,
                    fmt::format("the limit set for this device is {}", size_text(limit_)));
    return false;
  }
  promised_ += size;
  guard.unlock();
  try {
    obtain();
  } catch (const std::exception& trouble) {
    guard.lock();
    promised_ -= size;
    const auto* failure = dynamic_cast<const Failure*>(&trouble);
    if (failure == nullptr || failure->status() != PLUGPU_OUT_OF_MEMORY) {
      throw;
    }
    refusal = *failure;
    return false;
  }
  guard.lock();
  promised_ -= size;
  reserved_ += size;
  peak_reserved_ = std::max(peak_reserved_, reserved_);
  ++vendor_allocations_;
  return true;
}

}  // namespace plugpu::core

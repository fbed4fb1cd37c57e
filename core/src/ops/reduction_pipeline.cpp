#include "ops/reduction_pipeline.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <list>

#include "backend/peers.hpp"
#include "diagnostics/attempt.hpp"
#include "memory/access.hpp"
#include "memory/sizes.hpp"
#include "ops/collective_party.hpp"
#include "runtime/deferred_release.hpp"
#include "runtime/late_failures.hpp"
#include "runtime/peer_wait.hpp"
#include "transfer/spread.hpp"

// Note [Reductions across devices]
// One stream, the combiner, takes the sources in their order, so no sum depends on where they lie.
// It reads and writes *near* devices in place: its own, and its peers. *Far* ones pass pieces
// through a ring of pinned memory, two pieces deep, so that their links and the combiner are busy
// at once:
//
//   each far stream   follows the combiner's mark of piece k - 2, and copies that result up;
//                     copies piece k down, and marks it
//   the combiner      follows all those marks, combines piece k, and marks it
//
// Each mark also shows that its stream is done with the slots that the other side writes next. That
// holds from one reduction to the next, so a backlog over the same streams shares one ring.
//
// Every wait is for a mark that is queued already, and no lock is held. So threads cannot deadlock,
// however their calls interleave.
namespace plugpu::core {
namespace {

constexpr std::size_t pipeline_depth = 2;

// A power of two. Even a short reduction needs several pieces for its stages to overlap,
// but only a few: the CPU wakes all its workers for each.
std::size_t reduction_piece_size(std::size_t size, std::size_t slots) noexcept {
  constexpr std::size_t largest_ring = 64 * mib;
  constexpr std::size_t wanted_pieces = 4;
  constexpr std::size_t shortest = 256;
  const std::size_t wanted = std::clamp(size / wanted_pieces, mib / 2, 8 * mib);
  const std::size_t piece = std::bit_floor(std::min(wanted, largest_ring / pipeline_depth / slots));
  return std::max(std::min(piece, std::bit_ceil(size)), shortest);
}

std::vector<Stream*> streams_of(std::span<const Operand> operands) {
  std::vector<Stream*> streams(operands.size());
  std::ranges::transform(operands, streams.begin(), &Operand::stream);
  return streams;
}

class ReductionPipeline {
 public:
  ReductionPipeline(std::span<const Share> shares, std::span<const Operand> sources,
                    std::size_t size, Arithmetic arithmetic)
      : shares_(shares),
        sources_(sources),
        size_(size),
        combiner_(streams_of(sources), arithmetic),
        own_(combiner_.stream()),
        piece_size_(size) {
    for (const Operand& source : sources) {
      admit(*source.stream);
    }
    for (const Share& share : shares) {
      for (const Operand& destination : share.destinations) {
        admit(*destination.stream);
      }
    }
    if (!far_.empty()) {
      choose_uploads();
      prepare_ring();
    }
  }

  void run() {
    try {
      for (Stream* peer : peers_) {
        order_after(own_.stream, *peer);
      }
      queue_pieces();
      for (Stream* peer : peers_) {
        order_after(*peer, own_.stream);
      }
      pass_on_outcomes();
      spread(followers_, uploads_, size_);
      release_ring();
    } catch (const Failure& failure) {
      give_up(failure);
      throw;
    } catch (const std::bad_alloc&) {
      give_up(Failure(PLUGPU_OUT_OF_MEMORY, "the host ran out of memory"));
      throw;
    }
  }

 private:
  struct Piece {
    const Share& share;
    std::size_t offset;
    std::size_t length;
    std::size_t slot;
  };

  [[nodiscard]] bool is_far(const Stream* stream) const {
    return std::ranges::any_of(far_, [&](const auto* party) { return &party->stream == stream; });
  }

  void admit(Stream& stream) {
    if (std::ranges::count(streams_, &stream) != 0) {
      return;
    }
    streams_.push_back(&stream);
    const bool is_own = &stream == &own_.stream;
    if (!combiner_.reaches(stream.device)) {
      far_.push_back(is_own ? &own_ : &others_.emplace_back(stream));
    } else if (!is_own) {
      peers_.push_back(&stream);
    }
  }

  // A result goes up to each group of far peers once, and the rest get it from there.
  void choose_uploads() {
    if (shares_.size() != 1) {
      return;
    }
    for (const Operand& destination : shares_.front().destinations) {
      if (is_far(destination.stream)) {
        const bool follows = std::ranges::any_of(uploads_, [&](const Place& upload) {
          return can_access_peer(*destination.place.device, *upload.device);
        });
        (follows ? followers_ : uploads_).push_back(destination.place);
      }
    }
  }

  void prepare_ring() {
    std::vector<std::uint64_t> ids;
    std::vector<Device*> users{&own_.stream.device};
    own_.prepare();
    for (CollectiveParty* party : far_) {
      party->prepare();
      ids.push_back(party->stream.id);
      users.push_back(&party->stream.device);
    }
    std::ranges::sort(ids);
    const auto inputs = static_cast<std::size_t>(
        std::ranges::count_if(sources_, [&](const Operand& one) { return is_far(one.stream); }));
    piece_size_ = reduction_piece_size(size_, inputs + 1);
    const std::size_t results_size = std::min(piece_count(), pipeline_depth) * piece_size_;

    for (const auto& kept : own_.rings()) {
      if (auto ring = kept.lock(); ring != nullptr && ring->streams == ids &&
                                   ring->results_size >= results_size &&
                                   ring->inputs_size >= inputs * results_size) {
        ring_ = std::move(ring);
        return;
      }
    }
    ring_ = make_reduction_ring(users, results_size, inputs * results_size);
    ring_->streams = std::move(ids);
    own_.rings().push_back(ring_);
  }

  [[nodiscard]] std::size_t pieces_in_share() const { return (size_ - 1) / piece_size_ + 1; }
  [[nodiscard]] std::size_t piece_count() const { return shares_.size() * pieces_in_share(); }

  [[nodiscard]] Piece piece(std::size_t number) const {
    const std::size_t offset = number % pieces_in_share() * piece_size_;
    return {shares_[number / pieces_in_share()], offset, std::min(piece_size_, size_ - offset),
            number % pipeline_depth};
  }

  [[nodiscard]] Place result_slot(const Piece& piece) const {
    return Place(nullptr, ring_->memory.get()) + piece.slot * piece_size_;
  }

  // `input` counts the far sources.
  [[nodiscard]] Place input_slot(const Piece& piece, std::size_t input) const {
    const std::size_t slot = input * std::min(piece_count(), pipeline_depth) + piece.slot;
    return Place(nullptr, ring_->memory.get()) + ring_->results_size + slot * piece_size_;
  }

  void queue_pieces() {
    const std::size_t count = piece_count();
    for (std::size_t number = 0; number < count + pipeline_depth; ++number) {
      if (number >= pipeline_depth) {
        upload(piece(number - pipeline_depth));
      }
      if (number < count) {
        combine(piece(number));
      }
    }
  }

  // Gives where the combiner finds each source.
  std::vector<Place> download(const Piece& piece) {
    std::vector<Place> places;
    places.reserve(sources_.size());
    std::size_t input = 0;
    for (const Operand& source : sources_) {
      const Place place = source.place + piece.share.offset + piece.offset;
      if (is_far(source.stream)) {
        places.push_back(input_slot(piece, input++));
        queue_copy(*source.stream, places.back(), place, piece.length);
      } else {
        places.push_back(place);
      }
    }
    for (CollectiveParty* party : far_) {
      if (party != &own_) {
        own_.follow(*party, party->mark());
      }
    }
    return places;
  }

  void combine(const Piece& piece) {
    const std::vector<Place> inputs = download(piece);
    std::vector<Place> outputs;
    for (const Operand& destination : piece.share.destinations) {
      if (!is_far(destination.stream)) {
        outputs.push_back(destination.place + piece.offset);
      }
    }
    if (outputs.size() != piece.share.destinations.size()) {
      outputs.push_back(result_slot(piece));
    }
    has_written_ = true;
    combiner_.queue(outputs, inputs, piece.length, ring_);
    if (!others_.empty()) {
      combined_at_.at(piece.slot) = own_.mark();
    }
  }

  void upload(const Piece& piece) {
    for (CollectiveParty* party : far_) {
      party->follow(own_, combined_at_.at(piece.slot));
      for (const Operand& destination : piece.share.destinations) {
        if (destination.stream == &party->stream && !is_follower(destination)) {
          queue_copy(party->stream, destination.place + piece.offset, result_slot(piece),
                     piece.length);
        }
      }
    }
  }

  [[nodiscard]] bool is_follower(const Operand& destination) const {
    return std::ranges::count(followers_, destination.place.data, &Place::data) != 0;
  }

  // As for a copy: the values depend on the sources' and on each hand-off, and each stream also on
  // whatever the others have waited for.
  void pass_on_outcomes() {
    Outcome values = own_.outcome();
    for (const Operand& source : sources_) {
      values = Outcome::both(values, source.contents);
    }
    for (CollectiveParty& party : others_) {
      values = Outcome::both(values, party.outcome());
    }
    for (Stream* peer : peers_) {
      values = Outcome::both(values, outcome_of_peer(own_.stream, peer->device));
      values = Outcome::both(values, outcome_of_peer(*peer, own_.stream.device));
    }
    note_destinations(values);
    Outcome all = values;
    for (Stream* stream : streams_) {
      all = Outcome::both(all, outcome_of(*stream));
    }
    for (Stream* stream : streams_) {
      depend_on(*stream, all);
    }
  }

  void note_destinations(const Outcome& values) {
    for (const Share& share : shares_) {
      for (const Operand& destination : share.destinations) {
        if (!values.has_succeeded() || !destination.contents.has_succeeded()) {
          replace_contents(destination.place.data, size_, values);
        }
      }
    }
  }

  // Some pieces may be queued and others not. In place, a second try would add those twice.
  void give_up(const Failure& failure) noexcept {
    attempt(PLUGPU_LOG_ERROR, "marking the results of a failed reduction", [&] {
      if (has_written_) {
        note_destinations(Outcome::failed(std::make_shared<const Failure>(
            failure.status(),
            fmt::format("these values are from a reduction that failed part way: {}",
                        failure.what()),
            failure.vendor_code())));
      }
    });
    // A peer must not reuse memory that the combiner has yet to touch.
    if (has_written_ && !peers_.empty()) {
      attempt(PLUGPU_LOG_DEBUG, "waiting for a failed reduction", [&] { own_.stream.wait(); });
    }
    if (ring_ != nullptr) {
      ring_->streams.clear();  // Its streams are out of step, so no later reduction may share it.
      attempt(PLUGPU_LOG_ERROR, "keeping the memory of a failed reduction",
              [&] { release_ring(); });
    }
  }

  void release_ring() {
    if (ring_ == nullptr) {
      return;
    }
    // Events would be much of a short reduction, but a backlog that nobody waits for needs them.
    const auto fence = [is_backlog = ring_.use_count() > 1](Stream& stream) {
      return is_backlog ? Fence(stream) : Fence::lazy(stream);
    };
    std::vector<Fence> fences;
    fences.reserve(others_.size() + 1);
    fences.push_back(fence(own_.stream));
    for (const CollectiveParty& party : others_) {
      fences.push_back(fence(party.stream));
    }
    release_some();  // The rings of earlier reductions.
    release_after(std::move(fences), {.pool = ring_->pool, .run = [ring = ring_] {}});
  }

  std::span<const Share> shares_;
  std::span<const Operand> sources_;
  std::size_t size_;
  Combiner combiner_;

  std::vector<Stream*> streams_;       // All, each once.
  std::vector<Stream*> peers_;         // The near ones but the combiner.
  CollectiveParty own_;                // The combiner. It is far itself if it has no kernel.
  std::list<CollectiveParty> others_;  // The far ones but the combiner.
  std::vector<CollectiveParty*> far_;
  std::vector<Place> uploads_;
  std::vector<Place> followers_;

  std::size_t piece_size_;
  std::shared_ptr<ReductionRing> ring_;
  std::array<std::uint64_t, pipeline_depth> combined_at_{};
  bool has_written_ = false;
};

}  // namespace

void reduce_shares(std::span<const Share> shares, std::span<const Operand> sources,
                   std::size_t size, Arithmetic arithmetic) {
  ReductionPipeline(shares, sources, size, arithmetic).run();
}

}  // namespace plugpu::core

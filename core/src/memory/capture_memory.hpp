#pragma once

#include <deque>
#include <map>
#include <vector>

#include "memory/segment_map.hpp"
#include "runtime/capture.hpp"

namespace plugpu::core {

// The blocks that were allocated on one stream during one capture of ours, which its graph keeps. A
// replay runs that stream's work in order, so one that is freed during the capture can serve the
// stream again, though nobody else. If other streams of the capture used it, that takes a wait for
// each of them. Blocks from before the capture never serve: a replay may read them. The lock of the
// stream's arena guards it.
class CaptureMemory final : public GraphResource {
 public:
  // For a stream that is being captured. Hold no Lock.
  static void* allocate(Stream& stream, Arena& arena, std::size_t size);

  explicit CaptureMemory(Arena& arena) noexcept : arena_(arena) {}
  ~CaptureMemory() override;
  CaptureMemory(const CaptureMemory&) = delete;
  CaptureMemory& operator=(const CaptureMemory&) = delete;

  [[nodiscard]] bool has(Block& block) const noexcept { return blocks_.contains(&block); }

  // Notes that `user`, a stream of the same capture, uses one of its blocks, and orders it after
  // the block's last owner. Unlocks.
  static void use(LockedBlock locked, Stream& user);

  // For a block that its owner has just freed. False unless it is this capture's alone.
  bool take_back(Block& block);

  void launched_on(Stream& stream) override;
  Outcome contents() override;
  void capture_ended() noexcept override;

 private:
  // Positions are those of CaptureOrder.
  struct Uses {
    StreamPosition last_owner;          // Of no stream, unless the block is reused.
    std::vector<StreamPosition> forks;  // Other streams. The numbers are set by the free.
  };

  static void begin(Stream& stream, Arena& arena);
  static bool add_room(Arena& arena, const Request& request);
  [[nodiscard]] bool is_outgrown_by(const Request& request) const noexcept;
  Grant take_spare(const Request& request);
  void keep(Block& block);
  bool spare_if_unused(Block& block);
  void spare_some_waiting();
  void list(Block& block) noexcept;
  void absorb_next(Block& block) noexcept;
  static bool is_spare(const Block* block) noexcept;

  Arena& arena_;
  std::map<Block*, Uses> blocks_;  // Each counts this as one reference.
  FreeBlocks spare_;
  std::deque<Block*> waiting_;  // Freed, but our stream has yet to wait for their other users.
  StreamPosition last_spared_;
};

}  // namespace plugpu::core

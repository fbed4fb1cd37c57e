#pragma once

#include <plugpu/abi/types.h>

#include <array>
#include <cstdint>
#include <string_view>

// Between the core and `plugpu-probe TASK BACKEND FILE`. The two are installed together.
//
// The probe sends one packet for each step. Success is such a packet and never an exit status,
// which a host that ignores SIGCHLD does not get, and which a plugin that calls exit(0) can forge.
namespace plugpu::core {

inline constexpr int probe_descriptor = 3;

// Each task includes those before it.
enum class ProbeTask { load, start, examine };
inline constexpr std::array probe_task_names{"load", "start", "examine"};

enum class ProbeEvent : std::uint32_t {
  ready,     // Nothing of the plugin has run yet.
  opened,    // dlopen has returned.
  loaded,    // `value` is the plugin's version, and `detail` lists its incomplete extensions.
  rejected,  // `value` is the reason, and `detail` the fix.
  started,   // `code` is the status, and `value` the reason.
  finding,   // `code` is PLUGPU_FINDING_*.
  examined,
  bus_error,  // `value` is the mapped file that could not be read.
  ended,      // Always last, from the supervisor. `code` is the worker's wait status.
};

struct ProbePacket {
  static constexpr std::uint32_t expected_tag = 0x50'72'62'31;  // Changes with the protocol.
  using Text = std::array<char, 2048>;

  std::uint32_t tag = expected_tag;
  ProbeEvent event = ProbeEvent::ready;
  std::int32_t code = 0;
  std::int32_t device_count = 0;
  plugpu_backend_info versions{};
  Text name{};
  Text value{};
  Text detail{};
};

inline void put_text(ProbePacket::Text& field, std::string_view text) {
  field.at(text.copy(field.data(), field.size() - 1)) = '\0';
}

}  // namespace plugpu::core

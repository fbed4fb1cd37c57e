#pragma once

#include <sys/types.h>

#include <chrono>
#include <string>

#include "loader/probe_protocol.hpp"
#include "platform/descriptor.hpp"
#include "platform/no_cancellation.hpp"

namespace plugpu::core {

// One run of plugpu-probe. No process and no descriptor outlives it.
class ProbeProcess {
 public:
  enum class Wait { packet, timed_out, closed };

  // Throws a Failure that says why no probe can be started.
  ProbeProcess(ProbeTask task, const std::string& backend, const std::string& plugin);
  ~ProbeProcess();
  ProbeProcess(const ProbeProcess&) = delete;
  ProbeProcess& operator=(const ProbeProcess&) = delete;

  Wait receive(ProbePacket& packet, std::chrono::steady_clock::time_point deadline);

  // The start of what it has printed, as one line.
  [[nodiscard]] std::string output() const;

 private:
  void drain_output();

  NoCancellation uninterrupted_;
  Descriptor packets_;
  Descriptor printed_;
  std::string output_;
  pid_t process_ = 0;
  bool finished_ = false;
};

}  // namespace plugpu::core

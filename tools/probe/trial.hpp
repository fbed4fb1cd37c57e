#pragma once

#include <string>

#include "loader/probe_protocol.hpp"

namespace plugpu::core {

// Ends the process if the core is no longer listening.
void send_packet(const ProbePacket& packet);

// Takes the steps that the core would take with this plugin, and reports each.
void try_plugin(ProbeTask task, const std::string& backend, const std::string& path);

}  // namespace plugpu::core

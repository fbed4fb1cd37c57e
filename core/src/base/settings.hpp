#pragma once

#include <string_view>

namespace plugpu::core {

// What the host gave `name`, or else its PLUGPU_ variable, or else null. The text stays valid.
// Too slow for a hot path. Hold no Lock.
const char* setting(std::string_view name);

// The "caching" setting: on unless it says off.
bool caching_enabled();

// The "threads" setting, or 0 if it sets no cap.
unsigned thread_cap();

}  // namespace plugpu::core

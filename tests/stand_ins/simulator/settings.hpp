#pragma once

// The variables that describe the simulated machine. `name` lacks the vendor's prefix.

#include <cstdint>
#include <string_view>

namespace standin {

std::string_view text_setting(const char* name);
std::int64_t number_setting(const char* name, std::int64_t fallback);

int driver_version();

// Whether the driver is to behave as if it had no such entry.
bool is_missing(std::string_view symbol);

}  // namespace standin

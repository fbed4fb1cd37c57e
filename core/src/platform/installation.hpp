#pragma once

#include <string>

namespace plugpu::core {

// `plugpu/` beside this library, wherever that was moved. Empty if that cannot be learned.
std::string installed_plugin_folder();

}  // namespace plugpu::core

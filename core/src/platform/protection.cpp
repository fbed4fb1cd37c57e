#include "platform/protection.hpp"

#include <algorithm>
#include <string>

#include "base/text.hpp"
#include "platform/files.hpp"

namespace plugpu::core {

std::vector<ProtectionRun> protection_of(std::uintptr_t start, std::uintptr_t end) {
  constexpr int hexadecimal = 16;
  const std::string maps = read_text_file("/proc/self/maps");
  if (maps.empty()) {
    return {{end, true}};
  }
  std::vector<ProtectionRun> runs;
  for (const std::string_view line : split_list(maps, '\n')) {  // "7f00-7f80 rw-p ..."
    const std::size_t dash = line.find('-');
    const std::size_t blank = line.find(' ');
    const auto from = parse_unsigned(line.substr(0, dash), hexadecimal);
    const auto to = parse_unsigned(line.substr(dash + 1, blank - dash - 1), hexadecimal);
    if (!from || !to || *to <= start) {
      continue;
    }
    const std::string_view rights = line.substr(blank + 1);
    if (*from > start || !rights.starts_with('r')) {
      break;
    }
    const bool is_writable = rights.starts_with("rw");
    if (!runs.empty() && runs.back().is_writable == is_writable) {
      runs.pop_back();
    }
    start = std::min<std::uintptr_t>(*to, end);
    runs.push_back({start, is_writable});
    if (start == end) {
      return runs;
    }
  }
  return {};
}

}  // namespace plugpu::core

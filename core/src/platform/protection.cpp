#include "platform/protection.hpp"

#include <algorithm>
#include <string>

#include "base/text.hpp"
#include "platform/files.hpp"

namespace plugpu::core {
namespace {

// `fields` is "r--p offset device inode path".
Protection protection_in(std::string_view fields) {
  constexpr std::size_t inode_field = 3;
  if (fields.starts_with("rw")) {
    // Linux backs all shared memory with a file.
    return fields.starts_with("rw-s") || fields.starts_with("rwxs") ? Protection::shared_file
                                                                    : Protection::writable;
  }
  const auto words = split_list(fields, ' ');
  const bool is_file = words.size() > inode_field && words[inode_field] != "0";
  return is_file && words.front().ends_with('p') ? Protection::private_file : Protection::read_only;
}

}  // namespace

std::vector<ProtectionRun> protection_of(std::uintptr_t start, std::uintptr_t end) {
  constexpr int hexadecimal = 16;
  const std::string maps = read_text_file("/proc/self/maps");
  if (maps.empty()) {
    return {{end, Protection::writable}};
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
    const Protection protection = protection_in(rights);
    if (!runs.empty() && runs.back().protection == protection) {
      runs.pop_back();
    }
    start = std::min<std::uintptr_t>(*to, end);
    runs.push_back({start, protection});
    if (start == end) {
      return runs;
    }
  }
  return {};
}

}  // namespace plugpu::core

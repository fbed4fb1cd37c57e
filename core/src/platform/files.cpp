#include "platform/files.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdint>
#include <cstdlib>

#include "base/text.hpp"
#include "platform/descriptor.hpp"
#include "platform/no_cancellation.hpp"

namespace plugpu::core {

std::string read_text_file(const std::string& path) {
  const NoCancellation uninterrupted;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::string text;
  std::array<char, 4096> chunk{};
  while (file) {
    const ssize_t size = TEMP_FAILURE_RETRY(read(file.get(), chunk.data(), chunk.size()));
    if (size <= 0) {
      break;
    }
    text.append(chunk.data(), static_cast<std::size_t>(size));
  }
  return text;
}

std::string real_path(const std::string& path) {
  std::array<char, PATH_MAX> resolved{};
  return realpath(path.c_str(), resolved.data()) != nullptr ? resolved.data() : "";
}

std::string parent_folder(std::string_view path) {
  return std::string(path.substr(0, std::max<std::size_t>(path.rfind('/'), 1)));
}

bool lies_within(std::string_view path, std::string_view folder) noexcept {
  return path.starts_with(folder) &&
         (folder == "/" || path.size() == folder.size() || path[folder.size()] == '/');
}

std::string file_mapped_at(const void* address) {
  constexpr int hexadecimal = 16;
  const auto wanted = reinterpret_cast<std::uintptr_t>(address);
  const std::string maps = read_text_file("/proc/self/maps");
  for (const std::string_view line : split_list(maps, '\n')) {
    const std::string_view range = line.substr(0, line.find(' '));
    const std::size_t dash = range.find('-');
    const std::size_t name = line.find('/');
    if (name != std::string_view::npos &&
        parse_unsigned(range.substr(0, dash), hexadecimal) <= wanted &&
        wanted < parse_unsigned(range.substr(dash + 1), hexadecimal)) {
      return std::string(line.substr(name));
    }
  }
  return {};
}

}  // namespace plugpu::core

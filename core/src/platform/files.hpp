#pragma once

#include <string>
#include <string_view>

namespace plugpu::core {

// All of a small file, such as one under /proc. Empty if it cannot be read.
std::string read_text_file(const std::string& path);

// Absolute, with every link resolved. Empty on failure, with errno set.
std::string real_path(const std::string& path);

// "/a" for "/a/b", and "/" for both "/a" and "/". The path is absolute.
std::string parent_folder(std::string_view path);

// True if `path` is `folder` or lies under it. Both are real paths.
bool lies_within(std::string_view path, std::string_view folder) noexcept;

// The file that this process has mapped at `address`, or empty text.
std::string file_mapped_at(const void* address);

}  // namespace plugpu::core

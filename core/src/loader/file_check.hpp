#pragma once

#include <sys/types.h>

#include <string>

#include "loader/problem.hpp"

// What can be learned of a plugin's file without running any of it.
namespace plugpu::core {

// Equal for two paths to one file or folder.
struct FileIdentity {
  dev_t device = 0;
  ino_t inode = 0;

  bool operator==(const FileIdentity&) const = default;
};

struct CheckedFile {
  std::string real_path;
  FileIdentity identity;
  MaybeProblem problem;
};

// Is it a regular file that no other user could have replaced?
CheckedFile check_trusted_file(const std::string& path);

// That, and is it a whole shared library for this machine?
CheckedFile check_plugin_file(const std::string& path);

}  // namespace plugpu::core

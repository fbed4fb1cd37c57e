#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "loader/names.hpp"
#include "loader/problem.hpp"

// Where plugins are looked for, and what is there. A scan reads names and opens no file.
namespace plugpu::core {

inline constexpr std::size_t most_entries_in_folder = 65'536;
inline constexpr std::size_t most_plugins_in_folder = 256;

struct SearchFolder {
  std::string path;
  const char* origin = "";
  MaybeProblem problem;
};

struct PluginEntry {
  std::string path;
  PluginFileName name;
};

struct Scan {
  std::vector<SearchFolder> folders;
  std::vector<PluginEntry> entries;   // In search order.
  std::vector<std::string> backends;  // Sorted: our four, and all that ever had a file.

  [[nodiscard]] bool lists(std::string_view backend) const noexcept;
};

// The scan in force, made on first need.
std::shared_ptr<const Scan> current_scan();

// A look at the search path as it is now, which changes nothing.
Scan fresh_scan();

void rescan();

// Throws unless `folder` is absolute. Rescans.
void add_search_folder(std::string_view folder);

}  // namespace plugpu::core

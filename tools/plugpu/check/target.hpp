#pragma once

#include <cstdint>
#include <string>

#include "check/check.hpp"
#include "conformance/subject.hpp"

namespace plugpu::command {

// What `plugpu check` was pointed at. Making one runs no code of the plugin.
class Target {
 public:
  explicit Target(const CheckOptions& options);
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  ~Target();

  // Loads the plugin and starts its driver, so it is for child processes. Throws if there is no
  // device, or if the plugin that loaded is not the file that was asked for.
  [[nodiscard]] conformance::Subject open() const;

  // The file that was asked for, or else the one that provides the subject's backend.
  [[nodiscard]] std::string plugin_of(const conformance::Subject& subject) const;

 private:
  void stage_file(const std::string& file);
  void require_staged_file() const;

  std::string backend_;
  std::int32_t index_ = 0;
  std::string peer_;
  // For a file: a private folder that is searched first, and holds nothing but a link to it.
  std::string folder_;
  std::string link_;
};

}  // namespace plugpu::command

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "modules/janitor.hpp"

namespace plugpu::cpu {

// A private folder for the files of one compilation, which is removed with all that it holds,
// even if the program ends first.
class WorkFolder {
 public:
  WorkFolder();
  ~WorkFolder();
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;

  [[nodiscard]] const std::string& path() const noexcept { return path_; }
  [[nodiscard]] std::string path_of(std::string_view name) const;

  // For the processes that work in it. 0 if there is none: see Janitor.
  [[nodiscard]] pid_t process_group() const noexcept { return janitor_ ? janitor_->group() : 0; }

  // Makes the folders that `name` has.
  void write(std::string_view name, std::string_view bytes) const;

  // Reads a file and removes it. None if there is none.
  [[nodiscard]] std::optional<std::string> take(std::string_view name) const;

 private:
  std::string path_;
  std::optional<Janitor> janitor_;
};

}  // namespace plugpu::cpu

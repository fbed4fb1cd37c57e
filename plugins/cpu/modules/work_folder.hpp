#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace plugpu::cpu {

// A private folder for the files of one compilation, which is removed with all that it holds.
class WorkFolder {
 public:
  WorkFolder();
  ~WorkFolder();
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;

  [[nodiscard]] const std::string& path() const noexcept { return path_; }
  [[nodiscard]] std::string path_of(std::string_view name) const;

  // Makes the folders that `name` has.
  void write(std::string_view name, std::string_view bytes) const;

  // Reads a file and removes it. None if there is none.
  [[nodiscard]] std::optional<std::string> take(std::string_view name) const;

 private:
  std::string path_;
};

}  // namespace plugpu::cpu

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace plugpu::core {

// The HIP plugin shares this file, for its built-in kernels.
//
// Compiled kernels on disk, shared by the processes of one user. Trouble with the disk is never
// an error: the entry is then not found, or not stored.
class KernelCache {
 public:
  static constexpr std::uint64_t default_capacity = std::uint64_t{256} << 20;

  // An empty `folder` keeps nothing. To stay within `capacity` bytes, the cache removes the entries
  // that were unused for longest.
  explicit KernelCache(std::string folder, std::uint64_t capacity = default_capacity)
      : folder_(std::move(folder)), capacity_(capacity) {}

  // `setting` if there is one, else plugpu/ in $XDG_CACHE_HOME or in ~/.cache. Empty if that is not
  // an absolute path.
  static std::string folder_for(std::optional<std::string_view> setting);

  // `key` is everything that the code depends on. It is stored whole and compared.
  std::optional<std::string> find(std::string_view key) const;
  void store(std::string_view key, std::string_view code) const;

 private:
  std::string path_of(std::string_view key) const;
  std::uint64_t units_of(std::uint64_t size) const;
  std::uint64_t units_between_evictions() const;
  std::uint64_t units_after_eviction() const;
  bool tally(std::uint64_t units) const;
  void evict() const;

  std::string folder_;
  std::uint64_t capacity_;
};

// Whether this process is root, and `path` is another user's, or would be made in a folder that is.
// That happens when root keeps a user's HOME, as under `sudo -E`. What root made there would lock
// the user out.
bool is_root_in_users_folder(std::string path);

}  // namespace plugpu::core

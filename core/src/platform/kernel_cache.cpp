#include "platform/kernel_cache.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <tuple>
#include <vector>

namespace plugpu::core {
namespace {

// An entry is this header, the key and the code.
struct EntryHeader {
  std::uint64_t checksum;  // Of the code.
  std::uint64_t key_size;
  std::uint64_t code_size;
};

constexpr std::string_view entry_prefix = "kernel1-";

// Note [Bounding the cache]
// Eviction has to look at every entry, so it must be rare. It leaves an eighth of the capacity
// free, and runs again only when that much has been stored. Processes count what they store in a
// tally file, by appending a byte for each unit: an append is atomic, so they need no lock.
//
// A unit is a disk block at the default capacity. An entry takes at least one, which bounds the
// number of files as well.
constexpr std::uint64_t units_in_capacity = std::uint64_t{1} << 16;
constexpr std::uint64_t evictions_per_capacity = 8;
constexpr std::string_view tally_prefix = ".tally-";

// FNV-1a, which is the same in every build, unlike std::hash.
std::uint64_t hash_of(std::string_view bytes) {
  constexpr std::uint64_t basis = 0xcbf29ce484222325;
  constexpr std::uint64_t prime = 0x100000001b3;
  std::uint64_t hash = basis;
  for (const char byte : bytes) {
    hash = (hash ^ static_cast<unsigned char>(byte)) * prime;
  }
  return hash;
}

class OpenFile {
 public:
  explicit OpenFile(int descriptor) : descriptor_(descriptor) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() {
    if (descriptor_ >= 0) {
      close(descriptor_);
    }
  }

  int get() const { return descriptor_; }

 private:
  int descriptor_;
};

// Repeats read() or write() until all of `size` is done.
bool transfer_all(auto transfer, int file, auto* bytes, std::size_t size) {
  while (size != 0) {
    const ssize_t done = transfer(file, bytes, size);
    if (done > 0) {
      bytes += done;
      size -= static_cast<std::size_t>(done);
    } else if (done == 0 || errno != EINTR) {
      return false;
    }
  }
  return true;
}

void make_folders(const std::string& folder) {
  for (std::size_t end = 0; end != std::string::npos;) {
    end = folder.find('/', end + 1);
    mkdir(folder.substr(0, end).c_str(), S_IRWXU);
  }
}

// A write past this limit raises SIGXFSZ, which ends the process.
std::uint64_t largest_file_allowed() {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : 0;
}

std::string absolute_variable(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr && *value == '/' ? value : "";
}

}  // namespace

bool is_root_in_users_folder(std::string path) {
  if (geteuid() != 0) {
    return false;
  }
  for (; path.starts_with('/'); path.erase(path.rfind('/'))) {
    struct stat facts {};
    if (stat(path.c_str(), &facts) == 0) {
      // In a folder like /tmp, anyone is expected to make files.
      return facts.st_uid != 0 && (facts.st_mode & S_ISVTX) == 0;
    }
  }
  return false;
}

std::string KernelCache::folder_for(std::optional<std::string_view> setting) {
  if (setting) {
    constexpr std::string_view spaces = " \t\r\n";
    std::string folder(*setting);
    folder.erase(0, folder.find_first_not_of(spaces));
    folder.erase(folder.find_last_not_of(spaces) + 1);
    return folder.starts_with('/') ? folder : "";
  }
  if (const std::string caches = absolute_variable("XDG_CACHE_HOME"); !caches.empty()) {
    return caches + "/plugpu";
  }
  const std::string home = absolute_variable("HOME");
  return home.empty() ? "" : home + "/.cache/plugpu";
}

std::string KernelCache::path_of(std::string_view key) const {
  return folder_ + "/" + std::string(entry_prefix) + std::to_string(hash_of(key));
}

std::optional<std::string> KernelCache::find(std::string_view key) const {
  if (folder_.empty()) {
    return std::nullopt;
  }
  const OpenFile file(open(path_of(key).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat facts {};
  if (file.get() < 0 || fstat(file.get(), &facts) != 0 || !S_ISREG(facts.st_mode)) {
    return std::nullopt;
  }
  // The code will run with our rights, so it must not come from another user.
  const bool trusted = (facts.st_uid == geteuid() || facts.st_uid == 0) &&
                       (facts.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  const auto size = static_cast<std::uint64_t>(facts.st_size);
  const std::size_t code_offset = sizeof(EntryHeader) + key.size();
  if (!trusted || size < code_offset || size > capacity_) {
    return std::nullopt;
  }
  std::string entry(size, '\0');
  if (!transfer_all(read, file.get(), entry.data(), entry.size())) {
    return std::nullopt;
  }
  EntryHeader header{};
  std::memcpy(&header, entry.data(), sizeof header);
  std::string code = entry.substr(code_offset);
  if (header.key_size != key.size() || entry.compare(sizeof header, key.size(), key) != 0 ||
      header.code_size != code.size() || header.checksum != hash_of(code)) {
    return std::nullopt;
  }
  futimens(file.get(), nullptr);
  return code;
}

// Because of the rename, a reader sees the old entry or the new one, never a part. An entry that a
// power failure leaves incomplete fails its checksum, so there is no need for fsync.
void KernelCache::store(std::string_view key, std::string_view code) const {
  const std::uint64_t size = sizeof(EntryHeader) + key.size() + code.size();
  if (folder_.empty() || units_of(size) > units_after_eviction() ||
      std::max(size, units_in_capacity) > largest_file_allowed() ||
      is_root_in_users_folder(folder_)) {
    return;
  }
  const EntryHeader header{hash_of(code), key.size(), code.size()};
  std::string entry(reinterpret_cast<const char*>(&header), sizeof header);
  entry.append(key).append(code);

  make_folders(folder_);
  const std::string path = path_of(key);
  std::string draft = path + ".XXXXXX";
  const OpenFile file(mkostemp(draft.data(), O_CLOEXEC));
  if (file.get() < 0) {
    return;
  }
  if (!transfer_all(write, file.get(), entry.data(), entry.size()) ||
      rename(draft.c_str(), path.c_str()) != 0) {
    unlink(draft.c_str());
  }
  if (tally(units_of(size))) {
    evict();
  }
}

std::uint64_t KernelCache::units_of(std::uint64_t size) const {
  const std::uint64_t unit = std::max<std::uint64_t>(capacity_ / units_in_capacity, 1);
  return (size + unit - 1) / unit;
}

std::uint64_t KernelCache::units_between_evictions() const {
  return units_of(capacity_) / evictions_per_capacity;
}

std::uint64_t KernelCache::units_after_eviction() const {
  return units_of(capacity_) - units_between_evictions();
}

// Returns whether it is time to evict. It also is when the folder's size is unknown, because there
// was no tally or it cannot be written.
bool KernelCache::tally(std::uint64_t units) const {
  const std::string path = folder_ + "/" + std::string(tally_prefix) + std::to_string(geteuid());
  constexpr int flags = O_WRONLY | O_APPEND | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  const OpenFile file(open(path.c_str(), flags));
  if (file.get() < 0) {
    const OpenFile created(open(path.c_str(), flags | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR));
    return true;
  }
  struct stat facts {};
  if (fstat(file.get(), &facts) != 0 || !S_ISREG(facts.st_mode) || facts.st_uid != geteuid()) {
    return true;
  }
  if (static_cast<std::uint64_t>(facts.st_size) + units > units_between_evictions()) {
    std::ignore = ftruncate(file.get(), 0);
    return true;
  }
  const std::string marks(units, '.');
  return !transfer_all(write, file.get(), marks.data(), marks.size());
}

void KernelCache::evict() const {
  struct Entry {
    timespec used;
    std::uint64_t units;
    std::string name;
  };
  const auto close_listing = [](DIR* listing) { closedir(listing); };
  const std::unique_ptr<DIR, decltype(close_listing)> listing(opendir(folder_.c_str()));
  if (listing == nullptr) {
    return;
  }
  const int folder = dirfd(listing.get());
  std::vector<Entry> entries;
  std::uint64_t total = 0;
  while (const dirent* item = readdir(listing.get())) {
    struct stat facts {};
    if (std::string_view(item->d_name).starts_with(entry_prefix) &&
        fstatat(folder, item->d_name, &facts, AT_SYMLINK_NOFOLLOW) == 0) {
      entries.push_back({facts.st_mtim, units_of(std::max<off_t>(facts.st_size, 1)), item->d_name});
      total += entries.back().units;
    }
  }
  std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) {
    return std::tie(a.used.tv_sec, a.used.tv_nsec) < std::tie(b.used.tv_sec, b.used.tv_nsec);
  });
  for (auto entry = entries.begin(); total > units_after_eviction(); ++entry) {
    unlinkat(folder, entry->name.c_str(), 0);
    total -= entry->units;
  }
}

}  // namespace plugpu::core

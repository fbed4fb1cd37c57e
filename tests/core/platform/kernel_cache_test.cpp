#include "platform/kernel_cache.hpp"

#include <fcntl.h>
#include <glob.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <vector>

#include "plugins/cuda_hip/checks.hpp"
#include "support/child.hpp"

namespace plugpu::test {
namespace {

using core::KernelCache;

std::string cache_folder() {
  return scratch_folder() + "/made/on demand";
}

std::vector<std::string> cache_files() {
  glob_t found{};
  glob((cache_folder() + "/*").c_str(), 0, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

std::string only_cache_file() {
  const std::vector<std::string> paths = cache_files();
  REQUIRE(paths.size() == 1);
  return paths.front();
}

TEST_CASE("the cache gives back code under its own key alone") {
  const std::string code("co\0de", 5);
  KernelCache(cache_folder()).store("key", code);
  const KernelCache cache(cache_folder());
  CHECK(cache.find("key") == code);
  CHECK_FALSE(cache.find("other key"));
}

TEST_CASE("an entry under another key's name is not used") {
  const KernelCache cache(cache_folder());
  cache.store("key A", "code A");
  const std::string entry_of_a = read_file(only_cache_file());
  unlink(only_cache_file().c_str());
  cache.store("key B", "code B");
  write_file(only_cache_file(), entry_of_a);
  CHECK_FALSE(cache.find("key B"));
}

TEST_CASE("an entry that is cut short or has any byte changed is missed, and then replaced") {
  const KernelCache cache(cache_folder());
  cache.store("key", "some code");
  const std::string path = only_cache_file();
  const std::string whole = read_file(path);
  for (std::size_t position = 0; position < whole.size(); ++position) {
    INFO("byte " << position);
    write_file(path, whole.substr(0, position));
    CHECK_FALSE(cache.find("key"));
    std::string changed = whole;
    changed[position] = static_cast<char>(~changed[position]);
    write_file(path, changed);
    CHECK_FALSE(cache.find("key"));
  }
  cache.store("key", "some code");
  CHECK(cache.find("key") == "some code");
}

TEST_CASE("a FIFO or a folder in an entry's place does no harm") {
  const KernelCache cache(cache_folder());
  cache.store("key", "code");
  const std::string path = only_cache_file();
  unlink(path.c_str());
  REQUIRE(mkfifo(path.c_str(), S_IRWXU) == 0);
  CHECK_FALSE(cache.find("key"));
  unlink(path.c_str());
  REQUIRE(mkdir(path.c_str(), S_IRWXU) == 0);
  cache.store("key", "code");
  CHECK_FALSE(cache.find("key"));
  CHECK(cache_files().size() == 1);
}

TEST_CASE("an entry that others can write is not used") {
  const KernelCache cache(cache_folder());
  cache.store("key", "code");
  REQUIRE(chmod(only_cache_file().c_str(), S_IRUSR | S_IWOTH) == 0);
  CHECK_FALSE(cache.find("key"));
}

TEST_CASE("a cache that cannot be written keeps nothing and does not fail") {
  write_file(scratch_folder() + "/file", "");
  const KernelCache cache(scratch_folder() + "/file/cache");
  cache.store("key", "code");
  CHECK_FALSE(cache.find("key"));
}

TEST_CASE("a read-only cache still serves what it has") {
  const KernelCache cache(cache_folder());
  cache.store("old", "code");
  REQUIRE(chmod(only_cache_file().c_str(), S_IRUSR) == 0);
  REQUIRE(chmod(cache_folder().c_str(), S_IRUSR | S_IXUSR) == 0);
  cache.store("new", "code");
  CHECK(cache.find("old") == "code");
  chmod(cache_folder().c_str(), S_IRWXU);
}

TEST_CASE("a full cache drops the entry that was unused for longest") {
  const std::string code(1000, 'x');
  const KernelCache cache(cache_folder(), 2 * code.size() + code.size() / 2);
  cache.store("used", code);
  cache.store("unused", code);
  const std::array<timespec, 2> long_ago{};
  for (const std::string& path : cache_files()) {
    REQUIRE(utimensat(AT_FDCWD, path.c_str(), long_ago.data(), 0) == 0);
  }
  write_file(cache_folder() + "/not ours", code);
  CHECK(cache.find("used"));
  cache.store("new", code);
  CHECK(cache.find("used"));
  CHECK(cache.find("new"));
  CHECK_FALSE(cache.find("unused"));
  CHECK(read_file(cache_folder() + "/not ours") == code);
}

std::uintmax_t cache_size() {
  std::uintmax_t size = 0;
  for (const std::string& path : cache_files()) {
    size += std::filesystem::file_size(path);
  }
  return size;
}

// Whether the kernel saw the cache's folder being read during `action`.
bool lists_folder(auto action) {
  const int watch = inotify_init1(IN_NONBLOCK);
  if (watch < 0 || inotify_add_watch(watch, cache_folder().c_str(), IN_ACCESS) < 0) {
    skip("inotify is not available");
  }
  action();
  std::array<char, 4096> events{};
  const bool was_read = read(watch, events.data(), events.size()) > 0;
  close(watch);
  return was_read;
}

TEST_CASE("storing an entry does not list the others") {
  KernelCache(cache_folder()).store("first", "code");
  REQUIRE(lists_folder(cache_files));
  CHECK_FALSE(lists_folder([] {
    for (int serial = 0; serial < 200; ++serial) {
      KernelCache(cache_folder()).store(std::to_string(serial), "code");
    }
  }));
  CHECK(cache_files().size() == 201);
}

TEST_CASE("a full cache stays within its capacity, and is seldom listed") {
  constexpr std::uint64_t capacity = 100'000;
  constexpr int stores = 250;
  int listings = 0;
  std::filesystem::create_directories(cache_folder());
  for (int serial = 0; serial < stores; ++serial) {
    const KernelCache cache(cache_folder(), capacity);
    const std::string key = std::to_string(serial);
    listings += lists_folder([&] { cache.store(key, std::string(1000, 'x')); }) ? 1 : 0;
    REQUIRE(cache_size() <= capacity);
  }
  CHECK(cache_size() > capacity * 3 / 4);
  CHECK(listings <= stores / 10);
}

TEST_CASE("a cache whose tally is missing or unusable stays within its capacity") {
  constexpr std::uint64_t capacity = 100'000;
  const std::string tally = cache_folder() + "/.tally-" + std::to_string(geteuid());
  for (const bool is_blocked : {false, true}) {
    KernelCache(cache_folder()).store("large", std::string(2 * capacity, 'x'));
    REQUIRE(unlink(tally.c_str()) == 0);
    if (is_blocked) {
      REQUIRE(mkfifo(tally.c_str(), S_IRWXU) == 0);
    }
    KernelCache(cache_folder(), capacity).store("small", "code");
    CHECK(cache_size() <= capacity);
  }
}

TEST_CASE("code that is too large for the cache pushes nothing out") {
  const KernelCache cache(cache_folder(), 1000);
  cache.store("small", "code");
  cache.store("large", std::string(1000, 'x'));
  CHECK(cache.find("small"));
  CHECK_FALSE(cache.find("large"));
}

TEST_CASE("a limit on the size of files does not let the cache end the process") {
  CHECK(exit_code_of([] {
          const rlimit limit{100'000, 100'000};
          setrlimit(RLIMIT_FSIZE, &limit);
          KernelCache(cache_folder()).store("key", std::string(200'000, 'x'));
          return 0;
        }) == 0);
}

TEST_CASE("root leaves nothing in a user's folders") {
  constexpr uid_t user = 65534;
  std::string owned = scratch_folder();
  for (const char* deepest : {"/home", "/.cache", "/plugpu"}) {
    owned += deepest;
    REQUIRE(mkdir(owned.c_str(), S_IRWXU) == 0);
    if (geteuid() != 0 || chown(owned.c_str(), user, user) != 0) {
      skip("this process may not give a folder to another user");
    }
    KernelCache(scratch_folder() + "/home/.cache/plugpu").store("key", "code");
    CHECK(std::filesystem::is_empty(owned));
  }
}

TEST_CASE("processes that write one entry at once always read a whole one") {
  constexpr int processes = 4;
  constexpr int rounds = 50;
  constexpr std::size_t code_size = 20'000;
  const KernelCache cache(cache_folder());
  std::vector<pid_t> children;
  for (int process = 0; process < processes; ++process) {
    const pid_t child = fork();
    if (child == 0) {
      for (int round = 0; round < rounds; ++round) {
        cache.store("key", std::string(code_size, static_cast<char>('a' + process)));
        const auto code = cache.find("key");
        if (!code || *code != std::string(code_size, code->front())) {
          _exit(1);
        }
      }
      _exit(0);
    }
    children.push_back(child);
  }
  for (const pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
  }
  CHECK(cache_files().size() == 1);
}

TEST_CASE("the cache's folder is the setting, else XDG's, else the home's, and never relative") {
  set_env("HOME", "/home/a");
  set_env("XDG_CACHE_HOME", "/caches");
  CHECK(KernelCache::folder_for(" /chosen ") == "/chosen");
  CHECK(KernelCache::folder_for("relative").empty());
  CHECK(KernelCache::folder_for(std::nullopt) == "/caches/plugpu");
  set_env("XDG_CACHE_HOME", "relative");
  CHECK(KernelCache::folder_for(std::nullopt) == "/home/a/.cache/plugpu");
  set_env("HOME", "");
  CHECK(KernelCache::folder_for(std::nullopt).empty());
}

}  // namespace
}  // namespace plugpu::test

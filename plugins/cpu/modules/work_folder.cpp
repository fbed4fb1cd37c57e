#include "modules/work_folder.hpp"

#include <plugpu/sdk/error.hpp>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <system_error>

#include "cuda_hip/fork_and_exit_delay.hpp"

namespace plugpu::cpu {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const noexcept { std::fclose(file); }
};
using OpenFile = std::unique_ptr<std::FILE, CloseFile>;

[[noreturn]] void fail_on_file(const char* verb, const std::string& path, int code) {
  throw sdk::Error(PLUGPU_VENDOR_ERROR,
                   std::string("cannot ") + verb + ' ' + path + ": " +
                       std::generic_category().message(code) +
                       ". Compiling needs a folder with some room: set TMPDIR to one",
                   code);
}

}  // namespace

WorkFolder::WorkFolder() {
  const char* parent = secure_getenv("TMPDIR");
  path_ = std::filesystem::absolute(parent != nullptr && *parent != '\0' ? parent : "/tmp") /
          "plugpu-XXXXXX";
  // Until the janitor is there, an exit would leave the folder behind.
  const cuda_hip::ForkAndExitDelay delay(cuda_hip::ForkAndExitDelay::Work::on_cpu);
  if (mkdtemp(path_.data()) == nullptr) {
    fail_on_file("make", path_, errno);
  }
  janitor_.emplace(path_);
}

WorkFolder::~WorkFolder() {
  static_cast<void>(sdk::guarded(nullptr, [this] { std::filesystem::remove_all(path_); }));
}

std::string WorkFolder::path_of(std::string_view name) const {
  return (path_ + '/').append(name);
}

void WorkFolder::write(std::string_view name, std::string_view bytes) const {
  const std::string path = path_of(name);
  std::error_code ignored;  // Opening the file tells.
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), ignored);
  const OpenFile file(std::fopen(path.c_str(), "we"));
  if (file == nullptr || std::fwrite(bytes.data(), 1, bytes.size(), file.get()) != bytes.size() ||
      std::fflush(file.get()) != 0) {
    fail_on_file("write", path, errno);
  }
}

std::optional<std::string> WorkFolder::take(std::string_view name) const {
  const std::string path = path_of(name);
  std::error_code absent;
  const std::uintmax_t size = std::filesystem::file_size(path, absent);
  if (absent) {
    return std::nullopt;
  }
  std::string bytes(size, '\0');
  const OpenFile file(std::fopen(path.c_str(), "re"));
  if (file == nullptr || std::fread(bytes.data(), 1, size, file.get()) != size) {
    fail_on_file("read", path, errno);
  }
  std::remove(path.c_str());
  return bytes;
}

}  // namespace plugpu::cpu

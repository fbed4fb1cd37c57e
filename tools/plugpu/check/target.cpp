#include "check/target.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <memory>
#include <plugpu/doctor.hpp>
#include <plugpu/settings.hpp>
#include <string_view>
#include <system_error>

namespace plugpu::command {
namespace {

constexpr std::string_view plugin_suffix = ".so";

[[noreturn]] void stop_with_errno(ExitCode code, const std::string& what) {
  throw Stop(code, what + ": " + std::generic_category().message(errno));
}

std::string real_path(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
  if (!real) {
    stop_with_errno(ExitCode::no_device, "cannot find " + path);
  }
  return real.get();
}

bool same_file(const std::string& one, const std::string& other) {
  struct stat first {};
  struct stat second {};
  return stat(one.c_str(), &first) == 0 && stat(other.c_str(), &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

std::string backend_in_file_name(const std::string& file_name) {
  constexpr std::string_view optional_prefix = "lib";
  constexpr std::string_view prefix = "plugpu-";
  std::string_view rest = file_name;
  if (rest.starts_with(optional_prefix)) {
    rest.remove_prefix(optional_prefix.size());
  }
  if (!rest.starts_with(prefix) || !rest.ends_with(plugin_suffix)) {
    throw Stop(ExitCode::no_device, file_name +
                                        " would never be loaded: a plugin's file is named "
                                        "[lib]plugpu-BACKEND[-VARIANT].so. Rename it.");
  }
  rest.remove_prefix(prefix.size());
  rest.remove_suffix(plugin_suffix.size());
  return std::string(rest.substr(0, rest.find('-')));
}

std::int32_t parse_index(std::string_view digits) {
  std::int32_t index = -1;
  const char* end = digits.data() + digits.size();
  if (std::from_chars(digits.data(), end, index).ptr != end || index < 0) {
    throw Stop(ExitCode::usage, fmt::format("'{}' is not the index of a device", digits));
  }
  return index;
}

}  // namespace

Target::Target(const CheckOptions& options) : peer_(options.peer) {
  const std::string& text = options.target;
  if (text.find('/') != std::string::npos || text.ends_with(plugin_suffix)) {
    stage_file(text);
  } else {
    const std::size_t colon = text.find(':');
    backend_ = text.substr(0, colon);
    if (colon != std::string::npos) {
      const std::size_t last = text.find_last_not_of(" \t\r\n");
      index_ = parse_index(std::string_view(text).substr(colon + 1, last - colon));
      if (options.device >= 0 && options.device != index_) {
        throw Stop(ExitCode::usage,
                   fmt::format("{} and --device {} name different devices", text, options.device));
      }
    }
  }
  if (options.device >= 0) {
    index_ = options.device;
  }
}

Target::~Target() {
  if (!folder_.empty()) {
    unlink(link_.c_str());
    rmdir(folder_.c_str());
  }
}

void Target::stage_file(const std::string& file) {
  const std::string real = real_path(file);
  if (struct stat status{}; stat(real.c_str(), &status) == 0 && S_ISDIR(status.st_mode)) {
    throw Stop(ExitCode::no_device, file + " is a folder. Name one plugin file in it.");
  }
  const std::string file_name = file.substr(file.rfind('/') + 1);
  backend_ = backend_in_file_name(file_name);
  // The user named a file, and no setting may hide it or put another in its place.
  unsetenv("PLUGPU_BACKENDS");
  unsetenv("PLUGPU_ALIAS");

  const char* temporary = std::getenv("TMPDIR");
  const std::string parent =
      real_path(temporary != nullptr && *temporary != '\0' ? temporary : "/tmp");
  std::string folder = parent + "/plugpu-check-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) {
    stop_with_errno(ExitCode::failure, "cannot make a folder in " + parent);
  }
  link_ = folder + '/' + file_name;
  if (symlink(real.c_str(), link_.c_str()) != 0) {
    rmdir(folder.c_str());
    stop_with_errno(ExitCode::failure, "cannot make the link " + link_);
  }
  folder_ = folder;
}

// A rejected file gives way to the next candidate, which must not pass in its place.
void Target::require_staged_file() const {
  add_plugin_folder(folder_);
  const Backend named = backend(backend_);
  if (same_file(named.plugin_path(), link_)) {
    return;
  }
  const std::string file = real_path(link_);
  for (const Report::PluginRow& row : doctor().plugins) {
    if (same_file(row.path, link_) && !row.reason.empty()) {
      throw Stop(ExitCode::no_device,
                 fmt::format("{} was {}: {}{}{}", file, row.verdict, row.reason,
                             row.fix.empty() ? "" : "\nFix: ", row.fix));
    }
  }
  throw Stop(ExitCode::no_device,
             fmt::format("{} was not loaded. {}", file, named.why_unavailable()));
}

std::string Target::plugin_of(const conformance::Subject& subject) const {
  return folder_.empty() ? subject.backend().plugin_path() : real_path(link_);
}

conformance::Subject Target::open() const {
  if (!folder_.empty()) {
    require_staged_file();
  }
  const Backend chosen = backend(backend_);
  if (chosen.name() == "gpu") {
    return {Device::parse(fmt::format("gpu:{}", index_)), peer_};
  }
  if (!chosen.is_available()) {
    throw Stop(ExitCode::no_device,
               fmt::format("{} has no device to check ({}): {}", backend_,
                           to_string(chosen.status()), chosen.why_unavailable()));
  }
  return {chosen.device(index_), peer_};
}

}  // namespace plugpu::command

#include "loader/file_check.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "loader/elf_check.hpp"
#include "platform/descriptor.hpp"
#include "platform/files.hpp"
#include "platform/installation.hpp"

namespace plugpu::core {
namespace {

const char* file_kind(mode_t mode) {
  switch (mode & S_IFMT) {
    case S_IFDIR:
      return "a directory";
    case S_IFIFO:
      return "a FIFO (a named pipe)";
    case S_IFSOCK:
      return "a socket";
    default:
      return "a device";
  }
}

Problem unreachable_file(const std::string& path, int error) {
  constexpr const char* relink = "Point the link at the plugin, or remove it.";
  struct stat entry {};
  if (error == ELOOP) {
    return problem(relink, "it is a symbolic link in a loop");
  }
  if (error == ENOENT && lstat(path.c_str(), &entry) == 0) {
    return problem(relink, "it is a dangling symbolic link: its target does not exist");
  }
  return problem(error == EACCES ? "Let this user read it." : "Install it again.",
                 "it cannot be read: {}", errno_text(error));
}

// `path` is real but for its last part. Whoever can write to a folder can swap anything below it,
// so the parents count too, up to one that also holds the core, which is then no safer itself.
MaybeProblem check_folders_above(std::string path) {
  const std::string installation = installed_plugin_folder();
  do {
    const std::string folder = parent_folder(path);
    struct stat outer {};
    struct stat inner {};
    if (stat(folder.c_str(), &outer) == 0 && (outer.st_mode & S_IWOTH) != 0) {
      if ((outer.st_mode & S_ISVTX) == 0) {
        return problem("Run `chmod o-w` on that folder, or move the plugin.",
                       "the folder {} is world-writable without the sticky bit, so any user could "
                       "have replaced it",
                       folder);
      }
      if (lstat(path.c_str(), &inner) == 0 && inner.st_uid != 0 && inner.st_uid != geteuid() &&
          inner.st_uid != outer.st_uid) {
        return problem("Move the plugin to a folder of your own.",
                       "{} belongs to user {}, and lies in the world-writable folder {}", path,
                       inner.st_uid, folder);
      }
    }
    path = folder;
  } while (path != "/" && !lies_within(installation, parent_folder(path)));
  return std::nullopt;
}

bool read_descriptor(const void* source, std::uint64_t offset, void* destination,
                     std::size_t size) {
  const int file = static_cast<const Descriptor*>(source)->get();
  return TEMP_FAILURE_RETRY(pread(file, destination, size, static_cast<off_t>(offset))) ==
         static_cast<ssize_t>(size);
}

}  // namespace

CheckedFile check_trusted_file(const std::string& path) {
  CheckedFile file{real_path(path), {}, std::nullopt};
  struct stat status {};
  if (file.real_path.empty() || stat(file.real_path.c_str(), &status) != 0) {
    file.problem = unreachable_file(path, errno);
    return file;
  }
  file.identity = {status.st_dev, status.st_ino};
  if (!S_ISREG(status.st_mode)) {
    file.problem = problem("Remove it.", "it is {}, not a regular file", file_kind(status.st_mode));
  } else if ((status.st_mode & S_IWOTH) != 0) {
    file.problem = problem("Run `chmod o-w` on it.",
                           "the file is world-writable, so any user could have replaced it");
  } else {
    file.problem = check_folders_above(file.real_path);
  }
  // A link can be replaced as well as its target.
  const std::string entry = real_path(parent_folder(path)) + path.substr(path.rfind('/'));
  if (!file.problem && entry != file.real_path) {
    file.problem = check_folders_above(entry);
  }
  return file;
}

CheckedFile check_plugin_file(const std::string& path) {
  CheckedFile file = check_trusted_file(path);
  if (file.problem) {
    return file;
  }
  // O_NONBLOCK, in case it has just become a FIFO.
  const Descriptor opened(open(file.real_path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status {};
  if (!opened || fstat(opened.get(), &status) != 0) {
    file.problem = unreachable_file(path, errno);
  } else {
    file.problem =
        check_elf({static_cast<std::uint64_t>(status.st_size), read_descriptor, &opened});
  }
  return file;
}

}  // namespace plugpu::core

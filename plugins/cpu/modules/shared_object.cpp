#include "modules/shared_object.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <plugpu/sdk/error.hpp>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <string>
#include <system_error>
#include <utility>

#include "cuda_hip/fork_and_exit_delay.hpp"

namespace plugpu::cpu {
namespace {

using cuda_hip::ForkAndExitDelay;

constinit std::atomic<std::uint64_t> objects_loaded{0};

[[noreturn]] void fail_to_load(const char* operation) {
  const int code = errno;
  const bool is_shortage = code == ENOMEM || code == ENOSPC || code == EMFILE || code == ENFILE;
  throw sdk::Error(is_shortage ? PLUGPU_OUT_OF_MEMORY : PLUGPU_UNSUPPORTED,
                   std::string("cannot load kernels: ") + operation +
                       " failed: " + std::generic_category().message(code),
                   code);
}

// Note [The path of an object in memory]
// dlopen needs a path, and gives back any object that it has loaded under the same one.
// Descriptors' numbers recur, so each path also spells a count, in steps that lead nowhere: "/" and
// "/.".
//
// A debugger opens that path later, from its own process. By then the number may be a pipe's, and
// it would hang on that. So the path leads through a second descriptor, of a folder.
std::string unique_path(int folder, int file) {
  std::string path = "/proc/" + std::filesystem::read_symlink("/proc/self").native() + "/fd/" +
                     std::to_string(folder);
  for (std::uint64_t bits = objects_loaded++; bits != 0; bits /= 2) {
    path += bits % 2 != 0 ? "/." : "/";
  }
  return path + '/' + std::to_string(file);
}

}  // namespace

SharedObject::Descriptor::Descriptor(int number, const char* operation) : number_(number) {
  if (number < 0) {
    fail_to_load(operation);
  }
}

void SharedObject::Descriptor::close() noexcept {
  if (number_ >= 0) {
    ::close(std::exchange(number_, -1));
  }
}

SharedObject::SharedObject(std::string_view bytes, Debugging debugging)
    : file_(memfd_create("plugpu-kernels", MFD_CLOEXEC), "memfd_create"),
      folder_(open("/proc/self/fd", O_PATH | O_CLOEXEC), "opening /proc/self/fd") {
  while (!bytes.empty()) {
    const ssize_t written = write(file_.number(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) {
      fail_to_load("writing to memory");
    }
    bytes.remove_prefix(written > 0 ? written : 0);
  }
  const std::string path = unique_path(folder_.number(), file_.number());
  const ForkAndExitDelay delay(ForkAndExitDelay::Work::on_cpu);
  handle_ = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ == nullptr) {
    std::string reason = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc's is per thread.
    reason.erase(0, reason.starts_with(path + ": ") ? path.size() + 2 : 0);
    if (reason.find("san_") != std::string::npos) {
      reason += ". Build the program with the same -fsanitize as its kernels";
    }
    throw sdk::Error(PLUGPU_BAD_DATA, "the dynamic linker refused the kernels: " + reason);
  }
  // A program may have more modules than it may have descriptors.
  if (debugging == Debugging::no) {
    folder_.close();
    file_.close();
  }
}

SharedObject::~SharedObject() {
  const ForkAndExitDelay delay(ForkAndExitDelay::Work::on_cpu);
  dlclose(handle_);
}

void* SharedObject::find(const char* symbol) const noexcept {
  return dlsym(handle_, symbol);
}

}  // namespace plugpu::cpu

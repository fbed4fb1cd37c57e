#include "platform/installation.hpp"

#include <dlfcn.h>

#include <atomic>

#include "base/name_table.hpp"
#include "platform/files.hpp"

namespace plugpu::core {
namespace {

constinit std::atomic<const char*> own_library_folder{""};

// At load time, because the name that the dynamic linker keeps may be relative, and the host may
// change its working directory later.
[[gnu::constructor]] void find_own_library() noexcept try {
  Dl_info library{};
  std::string path;
  if (dladdr(&own_library_folder, &library) != 0 && library.dli_fname != nullptr) {
    path = real_path(library.dli_fname);
  }
  if (path.empty()) {
    path = file_mapped_at(reinterpret_cast<const void*>(&find_own_library));
  }
  if (!path.empty()) {
    own_library_folder.store(interned(parent_folder(path)));
  }
} catch (const std::bad_alloc&) {
  own_library_folder.store("");
}

}  // namespace

std::string installed_plugin_folder() {
  const std::string folder = own_library_folder.load();
  return folder.empty() ? folder : folder + "/plugpu";
}

}  // namespace plugpu::core

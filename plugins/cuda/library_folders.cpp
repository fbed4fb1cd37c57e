#include "cuda/library_folders.hpp"

#include <link.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <string_view>

#include "cuda_hip/fork_and_exit_delay.hpp"

namespace plugpu::cuda {
namespace {

using Path = std::filesystem::path;

// The entries of `folder` whose names begin with `prefix`, in the order of their names.
std::vector<Path> entries_of(const Path& folder, std::string_view prefix = "") {
  std::vector<Path> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->path().filename().native().starts_with(prefix)) {
      entries.push_back(entry->path());
    }
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

std::vector<Path> loaded_files() {
  struct Listing {
    std::vector<Path> files;
    std::exception_ptr failure;
  } listing;
  const auto add = [](dl_phdr_info* object, std::size_t /*size*/, void* user) {
    auto& found = *static_cast<Listing*>(user);
    try {
      if (object->dlpi_name != nullptr && *object->dlpi_name == '/') {
        found.files.emplace_back(object->dlpi_name);
      }
      return 0;
    } catch (...) {
      found.failure = std::current_exception();
      return 1;
    }
  };
  const cuda_hip::ForkAndExitDelay delay(cuda_hip::ForkAndExitDelay::Work::on_cpu);
  if (dl_iterate_phdr(add, &listing) != 0) {
    std::rethrow_exception(listing.failure);
  }
  return listing.files;
}

bool is_ours_or_nvidias(const Path& file) {
  constexpr std::array stems{"libplugpu.so",   "libcudart.so", "libnvrtc.so", "libcublas.so",
                             "libcusparse.so", "libcudnn.so",  "libcurand.so"};
  return std::any_of(stems.begin(), stems.end(),
                     [&](const char* stem) { return file.filename().native().starts_with(stem); });
}

// The site-packages folder that holds `file`, or an empty path.
Path site_of(Path file) {
  while (file.has_relative_path() && file.filename() != "site-packages" &&
         file.filename() != "dist-packages") {
    file = file.parent_path();
  }
  return file.has_relative_path() ? file : Path();
}

class Folders {
 public:
  void add(const Path& folder) {
    std::error_code error;
    const std::string real = std::filesystem::canonical(folder, error);
    if (!error && std::find(list_.begin(), list_.end(), real) == list_.end()) {
      list_.push_back(real);
    }
  }

  // Toolkit 13's wheels share nvidia/cu13/lib. Those of 12 have a folder each: nvidia/cublas/lib.
  void add_wheels(const Path& site) {
    if (std::find(sites_.begin(), sites_.end(), site) == sites_.end()) {
      sites_.push_back(site);
      for (const Path& wheel : entries_of(site / "nvidia")) {
        add(wheel / "lib");
      }
    }
  }

  // The lib/ of a conda or virtual environment, and the wheels that are installed below it.
  void add_environment(const Path& lib) {
    add(lib);
    for (const Path& python : entries_of(lib, "python3")) {
      add_wheels(python / "site-packages");
    }
  }

  void add_beside(const Path& folder) {
    add_environment(folder);
    if (const Path wheels = folder.parent_path().parent_path(); wheels.filename() == "nvidia") {
      add_wheels(wheels.parent_path());
    }
    add_site_of(folder);
  }

  void add_site_of(const Path& file) {
    if (const Path site = site_of(file); !site.empty()) {
      add_wheels(site);
      if (site.parent_path().filename().native().starts_with("python3")) {
        add(site.parent_path().parent_path());
      }
    }
  }

  void add_root(const Path& root) {
    add(root / "lib64");
    add_environment(root / "lib");
  }

  std::vector<std::string> take() { return std::move(list_); }

 private:
  std::vector<std::string> list_;
  std::vector<Path> sites_;
};

bool holds_toolkit(const Path& folder, int major) {
  std::error_code error;
  return std::filesystem::exists(folder / ("libcudart.so." + std::to_string(major)), error) ||
         std::filesystem::exists(folder / ("libcublas.so." + std::to_string(major)), error);
}

}  // namespace

std::vector<std::string> library_folders(int toolkit_major) {
  Folders folders;
  // The doctor's probe does not load the core, and lies one folder below it.
  std::error_code error;
  if (const Path program = std::filesystem::read_symlink("/proc/self/exe", error);
      program.filename() == "plugpu-probe") {
    folders.add_beside(program.parent_path().parent_path());
  }
  for (const Path& file : loaded_files()) {
    if (is_ours_or_nvidias(file)) {
      folders.add_beside(file.parent_path());
    } else {
      folders.add_site_of(file);
    }
  }
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (const char* root = secure_getenv(variable); root != nullptr && *root == '/') {
      folders.add_root(root);
    }
  }
  folders.add_root("/usr/local/cuda");
  folders.add_root("/opt/cuda");
  std::vector<Path> releases = entries_of("/usr/local", "cuda-");
  std::reverse(releases.begin(), releases.end());
  for (const Path& root : releases) {
    folders.add_root(root);
  }

  // cuSPARSE, cuDNN and cuRAND keep their sonames from one toolkit to the next.
  std::vector<std::string> list = folders.take();
  std::stable_partition(list.begin(), list.end(), [toolkit_major](const std::string& folder) {
    return holds_toolkit(folder, toolkit_major) || !holds_toolkit(folder, toolkit_major + 1);
  });
  return list;
}

std::vector<std::string> header_folders(const std::string& library) {
  const Path root = Path(library).parent_path().parent_path();
  Folders folders;
  // Toolkit 12's wheels have a folder each, and Debian's libraries lie one level deeper.
  for (const Path& folder : {root / "include", root.parent_path() / "cuda_runtime/include",
                             root.parent_path() / "include"}) {
    std::error_code error;
    if (std::filesystem::exists(folder / "cuda_fp16.h", error)) {
      folders.add(folder);
      folders.add(folder / "cccl");
      folders.add(root.parent_path() / "cuda_cccl/include");
      folders.add(root.parent_path() / "cuda_nvcc/include");
      break;
    }
  }
  return folders.take();
}

}  // namespace plugpu::cuda

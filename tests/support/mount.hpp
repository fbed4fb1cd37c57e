#pragma once

#include <sched.h>
#include <sys/mount.h>

#include "support/test.hpp"

namespace plugpu::test {

// Covers `folder` with an empty file system that only this case and its children see. Skips the
// case where that is not allowed.
inline void mount_empty(const std::string& folder, unsigned long flags = 0) {
  if (unshare(CLONE_NEWNS) != 0 ||
      mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
      mount("none", folder.c_str(), "tmpfs", flags, "mode=755") != 0) {
    skip("this process may not mount a file system");
  }
}

}  // namespace plugpu::test

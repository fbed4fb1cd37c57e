#pragma once

#include <sys/types.h>

#include <vector>

namespace plugpu::command {

// Adopts the descendants whose parents die while it exists, and kills them when it ends. That
// catches those that left their case's process group, such as the probe of a plugin that hangs.
class Orphanage {
 public:
  Orphanage();
  Orphanage(const Orphanage&) = delete;
  Orphanage& operator=(const Orphanage&) = delete;
  ~Orphanage();

 private:
  std::vector<pid_t> strangers_;  // Children of the program that exec'd this one.
};

}  // namespace plugpu::command

#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "check/isolation.hpp"

namespace plugpu::command {

// A forked process that works out one outcome. Destroying it kills its process group.
class Child {
 public:
  Child(const std::function<conformance::Outcome()>& task, std::chrono::duration<double> deadline);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  // Becomes readable when the child writes or ends; negative once it has closed its output.
  [[nodiscard]] int descriptor() const { return output_pipe_; }

  // The result, if the child has ended or its time is up. Call it until it gives one.
  std::optional<IsolatedRun> collect();

 private:
  struct Answer;
  struct Unmap {
    void operator()(Answer* answer) const;
  };

  [[noreturn]] void work(const std::function<conformance::Outcome()>& task, int output);
  void read_output();
  [[nodiscard]] bool has_ended() const;
  int kill_and_reap();
  [[nodiscard]] conformance::Outcome outcome_after(int wait_status) const;

  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::chrono::duration<double> deadline_;
  std::unique_ptr<Answer, Unmap> answer_;
  pid_t process_ = -1;
  int output_pipe_ = -1;
  std::string output_;
};

}  // namespace plugpu::command

#pragma once

namespace plugpu::command {

// While one exists, a signal that would end the command is only noted. Children have process groups
// of their own, which Ctrl-C does not reach, so the command must live to end them.
class SignalWatch {
 public:
  SignalWatch();
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;
  ~SignalWatch();

  // Throws Interrupted if such a signal has come.
  static void throw_if_interrupted();

  // For the child of a fork, which never reaches the destructor.
  static void end_in_child();
};

}  // namespace plugpu::command

#pragma once

#include <array>
#include <csignal>

namespace plugpu::opencl {

// PoCL starts LLVM, which takes over SIGINT, SIGSEGV, SIGUSR1 and a dozen more, and swallows some.
// At its end, this gives the program back each signal that LLVM has taken meanwhile.
class SignalHandlersKept {
 public:
  SignalHandlersKept() noexcept;
  ~SignalHandlersKept();
  SignalHandlersKept(const SignalHandlersKept&) = delete;
  SignalHandlersKept& operator=(const SignalHandlersKept&) = delete;

 private:
  std::array<struct sigaction, NSIG> before_{};
};

}  // namespace plugpu::opencl

#include "signal_handlers.hpp"

#include <dlfcn.h>

#include <string_view>

namespace plugpu::opencl {
namespace {

bool is_in_llvm(void (*handler)(int)) {
  Dl_info place{};
  return dladdr(reinterpret_cast<void*>(handler), &place) != 0 && place.dli_fname != nullptr &&
         std::string_view(place.dli_fname).find("libLLVM") != std::string_view::npos;
}

}  // namespace

SignalHandlersKept::SignalHandlersKept() noexcept {
  for (int signal = 1; signal < NSIG; ++signal) {
    sigaction(signal, nullptr, &before_.at(signal));
  }
}

SignalHandlersKept::~SignalHandlersKept() {
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction now {};
    const struct sigaction& before = before_.at(signal);
    if (sigaction(signal, nullptr, &now) == 0 && now.sa_handler != before.sa_handler &&
        is_in_llvm(now.sa_handler)) {
      sigaction(signal, &before, nullptr);
    }
  }
}

}  // namespace plugpu::opencl

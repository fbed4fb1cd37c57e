#include "thread.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <ctime>

namespace plugpu::cpu {

SignalsBlocked::SignalsBlocked() noexcept {
  sigset_t blocked;
  sigfillset(&blocked);
  // A fault whose signal is blocked kills the process without running the host's handler.
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}) {
    sigdelset(&blocked, fault);
  }
  pthread_sigmask(SIG_BLOCK, &blocked, &previous_);
}

SignalsBlocked::~SignalsBlocked() {
  pthread_sigmask(SIG_SETMASK, &previous_, nullptr);
}

int start_thread(void* (*body)(void*), void* argument) noexcept {
  const SignalsBlocked blocked;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_t thread{};
  const int failure = pthread_create(&thread, &attributes, body, argument);
  pthread_attr_destroy(&attributes);
  return failure;
}

void Backoff::pause() noexcept {
  constexpr unsigned yields = 32;
  constexpr unsigned growing_sleeps = 250;
  constexpr long step_ns = 4'000;
  rounds_ = std::min(rounds_ + 1, yields + growing_sleeps);
  if (rounds_ <= yields) {
    sched_yield();
  } else {
    const timespec length{.tv_sec = 0, .tv_nsec = (rounds_ - yields) * step_ns};
    nanosleep(&length, nullptr);
  }
}

}  // namespace plugpu::cpu

#include "check/signal_watch.hpp"

#include <array>
#include <csignal>

#include "check/isolation.hpp"

namespace plugpu::command {
namespace {

constexpr std::array ending_signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

volatile std::sig_atomic_t noted_signal = 0;

void note_signal(int signal) {
  noted_signal = signal;
}

// A signal that is ignored, as under nohup, stays so.
void handle_ending_signals(void (*handler)(int)) {
  for (const int signal : ending_signals) {
    if (std::signal(signal, handler) == SIG_IGN) {
      std::signal(signal, SIG_IGN);
    }
  }
}

}  // namespace

SignalWatch::SignalWatch() {
  handle_ending_signals(note_signal);
}

SignalWatch::~SignalWatch() {
  handle_ending_signals(SIG_DFL);
}

void SignalWatch::throw_if_interrupted() {
  if (noted_signal != 0) {
    throw Interrupted{noted_signal};
  }
}

void SignalWatch::end_in_child() {
  handle_ending_signals(SIG_DFL);
}

}  // namespace plugpu::command

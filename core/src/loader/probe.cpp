#include "loader/probe.hpp"

#include <sys/wait.h>

#include <csignal>

#include "base/failure.hpp"
#include "loader/policy.hpp"
#include "loader/probe_process.hpp"

namespace plugpu::core {
namespace {

enum class ProbeStep { launching, opening, entering, starting, examining, done };

std::string signal_text(int number) {
  switch (number) {
    case SIGSEGV:
      return "SIGSEGV (segmentation fault)";
    case SIGABRT:
      return "SIGABRT (aborted)";
    case SIGILL:
      return "SIGILL (illegal instruction)";
    case SIGBUS:
      return "SIGBUS (bus error)";
    case SIGFPE:
      return "SIGFPE (arithmetic error)";
    case SIGKILL:
      return "SIGKILL (killed)";
    default:
      return fmt::format("signal {}", number);
  }
}

// Reads the probe's packets into a result, and knows which step a silence or a death belongs to.
class ProbeReader {
 public:
  ProbeReader(ProbeTask task, ProbeResult& result) : task_(task), result_(result) {}

  void read_all(ProbeProcess& process) {
    // The launch is ours and not the plugin's, so a short timeout must not cut it off.
    constexpr std::chrono::milliseconds launch_time = std::chrono::seconds(10);
    const std::chrono::milliseconds timeout = probe_timeout();
    auto deadline = std::chrono::steady_clock::now() + std::max(timeout, launch_time);
    ProbePacket packet;
    ProbeProcess::Wait wait{};
    while ((wait = process.receive(packet, deadline)) == ProbeProcess::Wait::packet) {
      const ProbeStep before = step_;
      take(packet);
      if (step_ != before) {
        deadline = std::chrono::steady_clock::now() + timeout;
      }
    }
    if (step_ == ProbeStep::done) {
      return;
    }
    if (wait == ProbeProcess::Wait::timed_out) {
      constexpr double ms_per_second = 1000;
      ending_ = problem("Remove it, or raise PLUGPU_PROBE_TIMEOUT if it is only slow.",
                        "hung (timed out after {} s)",
                        static_cast<double>(timeout.count()) / ms_per_second);
    }
    const std::string output = process.output();
    blame_step(output.empty() ? output : fmt::format(", and printed \"{}\"", output));
  }

 private:
  void take(const ProbePacket& packet) {
    constexpr std::size_t most_findings = 256;
    switch (packet.event) {
      case ProbeEvent::ready:
        step_ = ProbeStep::opening;
        break;
      case ProbeEvent::opened:
        step_ = ProbeStep::entering;
        break;
      case ProbeEvent::loaded:
        result_.version = printable(packet.value.data());
        result_.incomplete_extensions = printable(packet.detail.data());
        step_ = task_ == ProbeTask::load ? ProbeStep::done : ProbeStep::starting;
        break;
      case ProbeEvent::rejected:
        result_.rejection = {printable(packet.value.data()), printable(packet.detail.data())};
        step_ = ProbeStep::done;
        break;
      case ProbeEvent::started:
        result_.driver = {packet.code, packet.device_count, 0, printable(packet.value.data())};
        result_.versions = packet.versions;
        step_ = task_ == ProbeTask::start ? ProbeStep::done : ProbeStep::examining;
        break;
      case ProbeEvent::finding:
        if (result_.findings.size() < most_findings) {
          result_.findings.push_back({packet.code, printable(packet.name.data()),
                                      packet.value.data(), printable(packet.detail.data())});
        }
        break;
      case ProbeEvent::examined:
        result_.why_not_examined = printable(packet.value.data());
        step_ = ProbeStep::done;
        break;
      case ProbeEvent::bus_error:
        unreadable_file_ = packet.value.data();
        break;
      case ProbeEvent::ended:
        take_ending(packet.code);
        break;
    }
  }

  void take_ending(int status) {
    constexpr const char* replace = "Remove it, and report this to the plugin's author.";
    if (!WIFSIGNALED(status)) {
      ending_ = problem(replace, "exited with status {}", WEXITSTATUS(status));
    } else if (!unreadable_file_.empty()) {
      ending_ = problem("Install that file again.", "crashed with {} on the truncated file {}",
                        signal_text(SIGBUS), unreadable_file_);
    } else {
      ending_ =
          problem(WTERMSIG(status) == SIGILL ? "Install a build for this processor." : replace,
                  "crashed with {}", signal_text(WTERMSIG(status)));
    }
  }

  void blame_step(const std::string& output) {
    const auto sentence = [&](const char* subject, const char* when) {
      return fmt::format("{} {}{}{}", subject, ending_.reason, when, output);
    };
    if (step_ == ProbeStep::launching) {
      result_.why_no_probe = sentence("plugpu-probe", " before it was ready");
    } else if (step_ == ProbeStep::opening) {
      result_.rejection = {sentence("it", " while being loaded"), ending_.fix};
    } else if (step_ == ProbeStep::entering) {
      result_.rejection = {sentence("it", " in its entry function or table"), ending_.fix};
    } else if (step_ == ProbeStep::starting) {
      result_.driver = {PLUGPU_INIT_FAILED, 0, 0, sentence("its driver", " while starting")};
      result_.driver_survived = false;
    } else {
      result_.why_not_examined = sentence("it", "");
    }
  }

  ProbeTask task_;
  ProbeResult& result_;
  ProbeStep step_ = ProbeStep::launching;
  Problem ending_{"ended", "Remove it."};
  std::string unreadable_file_;
};

}  // namespace

ProbeResult probe_plugin(ProbeTask task, const std::string& backend, const std::string& real_path) {
  ProbeResult result;
  try {
    ProbeProcess process(task, backend, real_path);
    ProbeReader(task, result).read_all(process);
  } catch (const Failure& failure) {
    result.why_no_probe = failure.what();
  }
  return result;
}

}  // namespace plugpu::core

#include "loader/loading.hpp"

#include <memory>
#include <optional>
#include <vector>

#include "backend/tables.hpp"
#include "base/callback_slot.hpp"
#include "base/failure.hpp"
#include "base/name_table.hpp"
#include "diagnostics/log.hpp"
#include "diagnostics/trace.hpp"
#include "loader/candidates.hpp"
#include "loader/host_table.hpp"
#include "loader/policy.hpp"
#include "loader/probe.hpp"
#include "platform/exit_delay.hpp"
#include "platform/fork_delay.hpp"

namespace plugpu::core {
namespace {

using LoadStage = BackendLoading::Stage;

constexpr Unavailable backend_is_busy{
    PLUGPU_INIT_FAILED,
    "its plugin is still being loaded or started, and this call cannot wait for that. Ask again "
    "later, and not from inside the plugin or a callback."};
constexpr Unavailable backend_was_forked{
    PLUGPU_USED_AFTER_FORK,
    "its driver was started before this process was forked, and cannot be used in the child. Fork "
    "before the first use of a device, or start the child with exec (\"spawn\" in Python)."};
constexpr Unavailable opening_was_forked{
    PLUGPU_USED_AFTER_FORK,
    "this process was forked while another thread was opening its plugin, which is half loaded in "
    "the child. Load it before the fork, or start the child with exec."};

constinit std::atomic<std::uint64_t> loading_round{1};
constinit std::atomic<std::uint32_t> next_device_ordinal{0};

// Holds lines back until the Turn is over, since the log callback may ask about the backend.
class DeferredLog {
 public:
  DeferredLog() = default;
  DeferredLog(const DeferredLog&) = delete;
  DeferredLog& operator=(const DeferredLog&) = delete;
  ~DeferredLog() {
    for (const auto& [level, line] : lines_) {
      log(level, "{}", line.c_str());
    }
  }

  void add(plugpu_log_level level, std::string line) {
    lines_.emplace_back(level, std::move(line));
  }

 private:
  std::vector<std::pair<plugpu_log_level, std::string>> lines_;
};

void record_unavailable(Backend& backend, plugpu_status status, const std::string& reason,
                        std::int32_t vendor_code, DeferredLog& lines) {
  const char* text = interned(reason);
  const Unavailable* earlier = backend.loading->failure.load();
  if (earlier == nullptr || earlier->status != status || earlier->reason != text) {
    backend.loading->failure.store(new Unavailable{status, text, vendor_code, earlier});
  }
  // Most machines lack most vendors, and that is no cause for alarm. A missing plugin is: nothing
  // has looked for the hardware, which may be there.
  const bool ordinary =
      status == PLUGPU_NO_DRIVER || status == PLUGPU_NO_DEVICE || status == PLUGPU_DISABLED;
  lines.add(ordinary ? PLUGPU_LOG_DEBUG : PLUGPU_LOG_WARNING,
            fmt::format("{} is unavailable ({}): {}", backend.name, status_name(status), reason));
}

ProbeResult probe_or_say_why_not(ProbeTask task, const Backend& backend, const std::string& path,
                                 DeferredLog& lines) {
  ProbeResult result = probe_plugin(task, backend.name, path);
  if (!result.why_no_probe.empty()) {
    lines.add(PLUGPU_LOG_WARNING, fmt::format("no probe could be started ({}), so {} runs untried",
                                              result.why_no_probe, path));
  }
  return result;
}

MaybeProblem load_into_host(Backend& backend, const std::string& path, DeferredLog& lines) {
  if (probe_mode() != ProbeMode::off) {
    if (auto rejection = probe_or_say_why_not(ProbeTask::load, backend, path, lines).rejection) {
      return rejection;
    }
  }
  const ExitDelay no_exit_meanwhile;
  const ForkDelay no_fork_meanwhile;
  PluginEntryFunction entry = nullptr;
  if (const FlagScope opening(backend.loading->is_half_opened);
      auto found = open_plugin(path, entry)) {
    return found;
  }
  // One library under two names must not be entered again while it is at work.
  for (const Backend* other : loaded_backends()) {
    if (other->loading->entry == entry) {
      return problem("Remove it.", "it is the same library as {}", other->loading->path);
    }
  }
  if (auto found = enter_plugin(entry, host_table(), backend.name, backend.table)) {
    return found;
  }
  if (const std::string dropped = read_extensions(backend.table, backend.ext); !dropped.empty()) {
    lines.add(PLUGPU_LOG_WARNING,
              fmt::format("{} offers extensions that lack required entries, and are not used: {}",
                          path, dropped));
  }
  if (const ExitHook* hook = read_exit_hook(backend.table)) {
    add_exit_hook(*hook);
  }
  backend.loading->real_path = interned(path);
  backend.loading->entry = entry;
  return std::nullopt;
}

void load_first_usable(Backend& backend, const Scan& scan, DeferredLog& lines) {
  const Choice choice = choose_plugin(scan, backend.name, [&](const std::string& path) {
    return load_into_host(backend, path, lines);
  });
  for (const Candidate& candidate : choice.candidates) {
    // A lone rejection is the backend's own reason, which is logged below.
    if (candidate.verdict == Verdict::rejected && choice.candidates.size() > 1) {
      lines.add(PLUGPU_LOG_WARNING, fmt::format("{} rejected: {}. {}", candidate.entry->path,
                                                candidate.why.reason, candidate.why.fix));
    }
  }
  if (choice.status != PLUGPU_OK) {
    record_unavailable(backend, choice.status,
                       fmt::format("{}. {}", choice.why.reason, choice.why.fix), 0, lines);
    return;
  }
  lines.add(PLUGPU_LOG_INFO, fmt::format("loaded {} from {}", backend.name, choice.path));
  backend.loading->path = interned(choice.path);
  backend.loading->stage.store(LoadStage::loaded);
}

void publish_devices(Backend& backend, std::int32_t count) {
  const auto size = static_cast<std::size_t>(count);
  auto devices = std::make_unique<Device[]>(size);
  const std::uint32_t first_ordinal = next_device_ordinal.fetch_add(count);
  for (std::int32_t index = 0; index < count; ++index) {
    Device& device = devices[index];
    device.index = index;
    device.ordinal = first_ordinal + index;
    device.backend = &backend;
    device.id = fmt::format("{}:{}", backend.name, index);
  }
  backend.loading->device_infos = new std::atomic<const plugpu_device_info*>[size]();
  backend.devices = {devices.release(), size};
  backend.running.store(true, std::memory_order_release);
  backend.loading->stage.store(LoadStage::running);
}

// Gives the status of the plugin's `start`, if it was called.
std::optional<plugpu_status> start_in_host(Backend& backend, DeferredLog& lines) {
  BackendLoading& loading = *backend.loading;
  if (probe_mode() == ProbeMode::driver) {
    const ProbeResult tried =
        probe_or_say_why_not(ProbeTask::start, backend, loading.real_path, lines);
    if (!tried.driver_survived) {
      record_unavailable(backend, tried.driver.status, tried.driver.reason, 0, lines);
      loading.stage.store(LoadStage::unsafe);
      return std::nullopt;
    }
  }
  const ExitDelay no_exit_meanwhile;
  // A child cannot use any other backend anyway, and its driver can take seconds to start.
  std::optional<ForkDelay> no_fork_meanwhile;
  if (backend.has(PLUGPU_PLUGIN_SURVIVES_FORK)) {
    no_fork_meanwhile.emplace();
  }
  loading.stage.store(LoadStage::starting);
  const DriverStart started = start_driver(backend.table);
  if (started.status == PLUGPU_OK) {
    publish_devices(backend, started.device_count);
    lines.add(PLUGPU_LOG_INFO,
              fmt::format("started {}, with {} device(s)", backend.name, started.device_count));
  } else {
    record_unavailable(backend, started.status, started.reason, started.vendor_code, lines);
    loading.stage.store(LoadStage::no_devices);
  }
  return started.status;
}

bool is_start_settled(LoadStage stage) noexcept {
  return stage > LoadStage::starting;
}

}  // namespace

const Unavailable* load_plugin(Backend& backend) {
  BackendLoading& loading = *backend.loading;
  const std::uint64_t round = loading_round.load();
  const auto is_due = [&] {
    return loading.stage.load() == LoadStage::unloaded && loading.failed_in_round.load() < round;
  };
  if (is_due()) {
    warn_of_bad_variables();
    start_tracing();
    const std::shared_ptr<const Scan> scan = current_scan();
    DeferredLog lines;
    const FirstUse::Turn turn(loading.first_use);
    if (is_due()) {
      if (!turn) {
        return &backend_is_busy;
      }
      // A fork waits for an open, but not for ever.
      if (loading.is_half_opened.load()) {
        return &opening_was_forked;
      }
      load_first_usable(backend, *scan, lines);
      loading.failed_in_round.store(round);
    }
  }
  return loading.stage.load() == LoadStage::unloaded ? loading.failure.load() : nullptr;
}

const Unavailable* start_backend(Backend& backend) {
  if (backend.running.load(std::memory_order_acquire)) {
    return nullptr;
  }
  if (const Unavailable* why = load_plugin(backend)) {
    return why;
  }
  BackendLoading& loading = *backend.loading;
  if (!is_start_settled(loading.stage.load())) {
    const std::uint64_t start_ns = monotonic_ns();
    std::optional<plugpu_status> status;
    DeferredLog lines;
    if (const FirstUse::Turn turn(loading.first_use); !is_start_settled(loading.stage.load())) {
      if (!turn) {
        return &backend_is_busy;
      }
      status = start_in_host(backend, lines);
    }
    if (status && tracing.load(std::memory_order_relaxed)) {
      trace_call("start", backend.name.c_str(), -1, *status, start_ns);
    }
  }
  const LoadStage stage = loading.stage.load();
  if (stage == LoadStage::running) {
    return nullptr;
  }
  return stage == LoadStage::forked ? &backend_was_forked : loading.failure.load();
}

void forget_failed_loads() noexcept {
  loading_round.fetch_add(1);
}

void throw_unavailable(const Backend& backend, const Unavailable& why) {
  throw Failure(why.status,
                fmt::format("the {} backend is unavailable ({}): {}", printable(backend.name),
                            status_name(why.status), why.reason),
                why.vendor_code);
}

}  // namespace plugpu::core

#include "ops/library.hpp"

#include <array>
#include <optional>
#include <thread>

#include "backend/dispatch.hpp"
#include "base/sized.hpp"
#include "diagnostics/attempt.hpp"
#include "ops/generator.hpp"
#include "runtime/capture.hpp"
#include "runtime/capture_exclusion.hpp"
#include "runtime/deferred_release.hpp"
#include "runtime/stream_bound_pool.hpp"

namespace plugpu::core {

// It has state on the device, so work on two streams must not use it at once.
struct LibraryHandle {
  void* native = nullptr;  // Null until the first borrower has made it.
  std::optional<Fence> last_use;
  std::atomic<unsigned> graphs{0};  // That may refer to its workspace, and so keep it busy.

  [[nodiscard]] bool has_work() { return last_use && !last_use->is_done(); }
  [[nodiscard]] bool is_idle() { return graphs == 0 && !has_work(); }
  [[nodiscard]] Stream* stream() const { return last_use ? last_use->stream() : nullptr; }
};

struct LibraryPools {
  StreamBoundPool<LibraryHandle>& of(plugpu_library library) {
    return pools.at(library - PLUGPU_LIBRARY_BLAS);
  }

  std::array<StreamBoundPool<LibraryHandle>, PLUGPU_LIBRARY_RANDOM - PLUGPU_LIBRARY_BLAS> pools;

  // There is one vendor generator, since it has a place in a sequence.
  LibraryHandle generator;
  std::atomic<std::thread::id> generators_borrower;
};

namespace {

const plugpu_ext_library& library_entries(const Backend& backend, plugpu_library library) {
  if (library < PLUGPU_LIBRARY_BLAS || library > PLUGPU_LIBRARY_RANDOM) {
    fail(PLUGPU_INVALID_ARGUMENT, "{} is not a PLUGPU_LIBRARY_ value", library);
  }
  if (backend.ext.library.info == nullptr) {
    fail(PLUGPU_UNSUPPORTED, "the {} backend has no vendor libraries", backend.name.c_str());
  }
  return backend.ext.library;
}

class HandleInGraph final : public GraphResource {
 public:
  explicit HandleInGraph(LibraryHandle& handle) noexcept : handle_(handle) { ++handle_.graphs; }
  ~HandleInGraph() override {
    if (launches_.empty()) {
      --handle_.graphs;
      return;
    }
    attempt(PLUGPU_LOG_WARNING, "releasing a library's handle", [&] {
      release_after(fences_on(launches_.all()), {.run = [&handle = handle_] { --handle.graphs; }});
    });
  }
  HandleInGraph(const HandleInGraph&) = delete;
  HandleInGraph& operator=(const HandleInGraph&) = delete;

  void launched_on(Stream& stream) override {
    Streams unsure;
    launches_.add(stream, unsure);
    refresh_all(unsure);
  }

 private:
  LibraryHandle& handle_;
  StreamSet launches_;
};

LibraryHandle& take_generator(LibraryPools& pools, const Device& device) {
  const std::thread::id self = std::this_thread::get_id();
  for (Backoff backoff;; backoff.pause()) {
    std::thread::id borrower;
    if (pools.generators_borrower.compare_exchange_strong(borrower, self)) {
      return pools.generator;
    }
    if (borrower == self) {
      fail(PLUGPU_INVALID_STATE,
           "{} has one vendor generator, and this thread has borrowed it already",
           device.id.c_str());
    }
  }
}

void* create_native(Device& device, plugpu_library library) {
  std::optional<CaptureExclusion> exclusion;
  if (library == PLUGPU_LIBRARY_BLAS && reach_of_waits(device) == CaptureReach::backend &&
      !exclusion.emplace(device, CaptureReach::backend)) {
    fail(
        PLUGPU_INVALID_STATE,
        "cannot make a BLAS handle for {} while a stream of its backend is being captured. Run one "
        "product on this stream before the capture.",
        device.id.c_str());
  }
  void* native = nullptr;
  call_on(device, "library_create", device.backend->ext.library.create, library, &native);
  check_made(device, "library_create", native);
  return native;
}

void put_back(LibraryPools& pools, plugpu_library library, LibraryHandle& handle) noexcept {
  if (library == PLUGPU_LIBRARY_RANDOM) {
    pools.generators_borrower = std::thread::id();
    return;
  }
  attempt(PLUGPU_LOG_WARNING, "keeping a library's handle", [&] {
    pools.of(library).put(handle, handle.last_use ? handle.last_use->position() : StreamPosition{});
  });
}

// A busy one is shared, which orders two streams, only where no other can be made: the device has
// no room for it, or another stream's capture forbids it.
LibraryHandle& take_handle(LibraryPools& pools, const Target& target, plugpu_library library) {
  StreamBoundPool<LibraryHandle>& pool = pools.of(library);
  const auto is_idle = [](LibraryHandle& one) { return one.is_idle(); };
  if (LibraryHandle* found = pool.take({target.stream.id}, is_idle)) {
    return *found;
  }
  auto made = std::make_unique<LibraryHandle>();
  try {
    made->native = create_native(target.stream.device, library);
  } catch (const Failure& failure) {
    const bool may_share =
        (failure.status() == PLUGPU_OUT_OF_MEMORY || failure.status() == PLUGPU_INVALID_STATE) &&
        target.capture == Capture::none;
    for (std::size_t left = may_share ? pool.size() : 0; left > 0; --left) {
      LibraryHandle* busy = pool.take_any();
      if (busy != nullptr && busy->graphs == 0) {
        return *busy;
      }
      if (busy != nullptr) {
        put_back(pools, library, *busy);
      }
    }
    throw;
  }
  return *made.release();
}

}  // namespace

Loan::Loan(const Target& target, plugpu_library library)
    : stream_(target.stream.shared_from_this()), library_(library) {
  Device& device = stream_->device;
  library_entries(*device.backend, library);
  LibraryPools& pools = made_once(state_of(device).libraries);
  if (library == PLUGPU_LIBRARY_RANDOM) {
    target.refuse_capture("a random draw");
    handle_ = &take_generator(pools, device);
  } else {
    handle_ = &take_handle(pools, target, library);
  }
  try {
    if (handle_->native == nullptr) {
      handle_->native = create_native(device, library);
    }
    if (handle_->stream() != stream_.get() && handle_->has_work()) {
      order_after(*stream_, *handle_->stream());
    }
    if (target.capture != Capture::none &&
        !keep_for_graph(*stream_, handle_, std::make_shared<HandleInGraph>(*handle_))) {
      ++handle_->graphs;  // For good.
    }
  } catch (...) {
    put_back(pools, library, *handle_);
    throw;
  }
}

Loan::~Loan() {
  if (handle_->stream() == stream_.get()) {
    handle_->last_use->move_to_now();
  } else {
    handle_->last_use = Fence::lazy(*stream_);
  }
  put_back(*stream_->state.libraries.load(), library_, *handle_);
}

void Loan::bind() const {
  Device& device = stream_->device;
  if (library_ == PLUGPU_LIBRARY_RANDOM) {
    pass_seed_to_plugin(device);
  }
  call_on(device, "library_bind", device.backend->ext.library.bind, library_, handle_->native,
          stream_->native);
}

void* Loan::native() const noexcept {
  return handle_->native;
}

plugpu_library_info library_info(const Backend& backend, plugpu_library library) {
  auto info = make_record<plugpu_library_info>();
  call(backend, "library_info", library_entries(backend, library).info, library, &info);
  *std::prev(std::end(info.name)) = '\0';
  return info;
}

// The vendor's generator stays, since destroying it would lose its place in the sequence.
void trim_libraries(Device& device) {
  LibraryPools& pools = made_once(state_of(device).libraries);
  for (plugpu_library library = PLUGPU_LIBRARY_BLAS; library < PLUGPU_LIBRARY_RANDOM; ++library) {
    for (std::size_t left = pools.of(library).size(); left > 0; --left) {
      LibraryHandle* handle = pools.of(library).take_any();
      if (handle != nullptr && !handle->is_idle()) {
        put_back(pools, library, *handle);
      } else if (const std::unique_ptr<LibraryHandle> unused{handle}) {
        call_on(device, "library_destroy", device.backend->ext.library.destroy, library,
                unused->native);
      }
    }
  }
}

}  // namespace plugpu::core

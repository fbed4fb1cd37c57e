#include "runtime/per_thread_stream.hpp"

#include <map>

#include "backend/dispatch.hpp"
#include "diagnostics/attempt.hpp"
#include "platform/thread_owned.hpp"
#include "runtime/fence.hpp"
#include "runtime/host_function_scope.hpp"
#include "runtime/late_failures.hpp"

namespace plugpu::core {
namespace {

class ThreadStreams {
 public:
  ThreadStreams() = default;
  ~ThreadStreams() {
    for (auto& [device, own] : by_device_) {
      close(own);
      StreamTable::erase(own.handle);
    }
  }
  ThreadStreams(const ThreadStreams&) = delete;
  ThreadStreams& operator=(const ThreadStreams&) = delete;

  plugpu_stream of(Device& device) {
    Own& own = by_device_[&device];
    if (own.open == nullptr && own.handle == nullptr) {
      own.open = make(device);
    }
    if (own.handle == nullptr) {
      own.handle = StreamTable::insert({own.open, Stream::Kind::per_thread});
    }
    return own.handle;
  }

  [[nodiscard]] bool has(const StreamHandle& handle) const noexcept {
    const auto found = by_device_.find(&handle.stream->device);
    return found != by_device_.end() && StreamTable::find(found->second.handle) == &handle;
  }

 private:
  struct Own {
    std::shared_ptr<Stream> open;
    plugpu_stream handle = nullptr;
  };

  static std::shared_ptr<Stream> make(Device& device) {
    plugpu_native_stream native = nullptr;
    if (!call_if_supported(device, "interop_per_thread_stream",
                           device.backend->ext.interop.per_thread_stream, &on_vendors_end,
                           static_cast<void*>(&device), &native)) {
      return make_stream(device, 0, Stream::Kind::created);
    }
    check_made(device, "interop_per_thread_stream", native);
    auto stream = std::make_shared<Stream>(device, native, 0, Stream::Kind::per_thread);
    stream->mark_exposed();
    return stream;
  }

  static void on_vendors_end(void* device) noexcept {
    if (ThreadStreams* streams = ThreadOwned<ThreadStreams>::find()) {
      if (const auto found = streams->by_device_.find(static_cast<Device*>(device));
          found != streams->by_device_.end()) {
        close(found->second);
      }
    }
  }

  static void close(Own& own) noexcept {
    if (const std::shared_ptr<Stream> stream = std::move(own.open)) {
      attempt(PLUGPU_LOG_WARNING, "closing a thread's stream", [&] { drop_handle(*stream); });
      stream->leave_thread();
    }
  }

  std::map<const Device*, Own> by_device_;
};

}  // namespace

plugpu_stream per_thread_stream(Device& device) {
  return ThreadOwned<ThreadStreams>::get().of(device);
}

bool names_per_thread_stream(const Device& device, plugpu_native_stream native) noexcept {
  constexpr std::uintptr_t number_in_dlpack = 2;
  return device.backend->ext.interop.per_thread_stream != nullptr &&
         reinterpret_cast<std::uintptr_t>(native) == number_in_dlpack;
}

Stream& checked_per_thread_stream(const StreamHandle& handle) {
  Stream& stream = *handle.stream;
  const ThreadStreams* own = ThreadOwned<ThreadStreams>::find();
  if (own == nullptr || !own->has(handle)) {
    fail(PLUGPU_INVALID_STATE,
         "this is another thread's per-thread stream of {}. Have that thread record an event, and "
         "wait for the event.",
         stream.device.id.c_str());
  }
  if (!stream.is_elsewhere()) {
    if (!HostFunctionScope::active()) {
      stream.answer_other_threads();
    }
    return stream;
  }
  // The thread is ending, and its destructors outlive the vendor's stream.
  Stream& successor = *StreamTable::at(default_stream(stream.device)).stream;
  stream.refresh();
  order_after(successor, stream);
  depend_on(successor, outcome_of(stream));
  return successor;
}

}  // namespace plugpu::core

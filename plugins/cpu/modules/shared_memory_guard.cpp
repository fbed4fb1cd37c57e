#include "modules/shared_memory_guard.hpp"

#include "modules/address_sanitizer.hpp"

namespace plugpu::cpu {

SharedMemoryGuard::SharedMemoryGuard(const LoadedModule& module,
                                     std::uint32_t dynamic_bytes) noexcept {
  const ThreadLocals& locals = module.thread_locals();
  if (locals.objects.empty()) {
    return;
  }
  const plugpu_cpu_image& table = module.table();
  guarded_ = {static_cast<char*>(table.thread_anchor()) - locals.anchor, locals.size};
  __asan_poison_memory_region(guarded_.data(), guarded_.size());
  for (const ThreadLocals::Object& object : locals.objects) {
    __asan_unpoison_memory_region(guarded_.data() + object.offset, object.size);
  }
  if (locals.dynamic) {
    __asan_unpoison_memory_region(guarded_.data() + *locals.dynamic, dynamic_bytes);
  }
}

SharedMemoryGuard::~SharedMemoryGuard() {
  if (!guarded_.empty()) {
    __asan_unpoison_memory_region(guarded_.data(), guarded_.size());
  }
}

}  // namespace plugpu::cpu

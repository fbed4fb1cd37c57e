#pragma once

// What ASan must be told, if the program has it. The plugin itself is seldom built with it, so the
// symbols are weak: each is null in any other program.

#include <cstddef>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" {
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** fake_stack, const void* bottom,
                                                  std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* fake_stack, const void** old_bottom,
                                                   std::size_t* old_size);
[[gnu::weak]] void __asan_poison_memory_region(const volatile void* address, std::size_t size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* address, std::size_t size);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace plugpu::cpu {

inline bool has_address_sanitizer() noexcept {
  return &__asan_poison_memory_region != nullptr;
}

}  // namespace plugpu::cpu

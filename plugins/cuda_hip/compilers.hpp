#pragma once

#include <plugpu/abi/ext/compiler.h>
#include <plugpu/sdk/once.hpp>
#include <plugpu/sdk/record.hpp>

#include <atomic>
#include <memory>
#include <string>

#include "cuda_hip/adapter.hpp"

namespace plugpu::cuda_hip {

// The compiler extension. None of it needs a driver.
template <Adapter V>
class Compilers {
 public:
  static const Compiler& compiler_for(const std::string& target) {
    // Once the driver has started, only a compiler that suits it will do.
    const plugpu_backend_info versions = V::versions();
    const std::string key = target + ' ' + std::to_string(versions.driver_major) + ' ' +
                            std::to_string(versions.runtime_major);
    return place_of(key).get([&] { return V::open_compiler(target); });
  }

  static plugpu_compiler_info compiler_identify(const char* target) {
    auto info = sdk::make_record<plugpu_compiler_info>();
    sdk::write_text(info.identity, checked_compiler(target).identity() + " " PLUGPU_PLUGIN_VERSION);
    sdk::write_text(info.targets, target);
    return info;
  }

  static void compiler_build(const char* target, const plugpu_compile_arguments& arguments) {
    const std::string name = target;
    const Compiler& compiler = checked_compiler(name);
    V::check_can_compile(compiler, name);
    const std::string code = compiler.compile(arguments, name);
    arguments.code(arguments.user, code.data(), code.size());
  }

 private:
  struct Place {
    std::string key;
    Place* next = nullptr;
    sdk::Once<Compiler> compiler;
  };

  static const Compiler& checked_compiler(const std::string& target) {
    if (!V::is_target(target)) {
      throw sdk::Error(PLUGPU_WRONG_DEVICE, target + " is not a target of " + V::name);
    }
    return compiler_for(target);
  }

  // The list only grows, and has no lock that a fork could leave held.
  static sdk::Once<Compiler>& place_of(const std::string& key) {
    Place* first = places_.load();
    while (true) {
      for (Place* place = first; place != nullptr; place = place->next) {
        if (place->key == key) {
          return place->compiler;
        }
      }
      auto added = std::make_unique<Place>();
      added->key = key;
      added->next = first;
      if (places_.compare_exchange_strong(first, added.get())) {
        return added.release()->compiler;
      }
    }
  }

  static inline constinit std::atomic<Place*> places_{nullptr};
};

}  // namespace plugpu::cuda_hip

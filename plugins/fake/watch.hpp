#pragma once

// Puts the Script in front of an entry of a table.

#include <plugpu/abi/plugin.h>
#include <plugpu/sdk/entry_lists.hpp>
#include <plugpu/sdk/error.hpp>

#include <cstdint>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "fake_backend.hpp"

namespace plugpu::fake {

using sdk::detail::Takes;

// Whether a lost device refuses the entry at once. What gives resources back or only describes the
// device still works, and a wait reports the loss itself, once the stream has stopped.
constexpr bool is_refused_if_lost(std::string_view entry) noexcept {
  return !(entry.ends_with("destroy") || entry.ends_with("synchronize") ||
           entry.ends_with("deallocate") || entry.find("release") != std::string_view::npos ||
           entry.ends_with("unmap") || entry == "sharing_detach" || entry == "pinning_unpin" ||
           entry == "device_info" || entry == "set_device" || entry == "exchange_device");
}

template <auto Field, Takes Leading>
class Watch;

template <typename Table, typename... Parameters,
          plugpu_status (*Table::*Field)(plugpu_instance*, Parameters...), Takes Leading>
class Watch<Field, Leading> {
 public:
  // An entry that is null stays so.
  static void install(Script& script, Table& table, const char* name) {
    if (table.*Field != nullptr) {
      script.add_entry(name);
      name_ = name;
      real_ = std::exchange(table.*Field, &enter);
    }
  }

 private:
  template <typename Parameter>
  static std::uint64_t bytes_in(Parameter parameter) noexcept {
    if constexpr (std::is_same_v<Parameter, const plugpu_copy_arguments*>) {
      return parameter->size;
    } else if constexpr (std::is_same_v<Parameter, std::uint64_t>) {
      return parameter;
    } else {
      return 0;
    }
  }

  template <typename... Rest>
  static void note_leading(plugpu_fake_call& call, std::int32_t device, Rest... rest) noexcept {
    call.device = device;
    if constexpr (Leading != Takes::device) {
      constexpr std::size_t stream_position = Leading == Takes::device_stream ? 0 : 1;
      call.stream = std::get<stream_position>(std::tuple(rest...));
    }
  }

  static plugpu_fake_call describe(Parameters... parameters) noexcept {
    auto call = sdk::make_record<plugpu_fake_call>();
    call.entry = name_;
    call.device = -1;
    if constexpr (Leading != Takes::other) {
      note_leading(call, parameters...);
    }
    if (const std::string_view name = name_; name == "copy" || name.ends_with("allocate") ||
                                             name.starts_with("virtual_memory") ||
                                             name.starts_with("sharing")) {
      call.size = (bytes_in(parameters) + ...);
    }
    return call;
  }

  static plugpu_status enter(plugpu_instance* instance, Parameters... parameters) noexcept {
    FakeBackend& backend = *static_cast<FakeBackend*>(static_cast<void*>(instance));
    plugpu_error* error = std::get<sizeof...(Parameters) - 1>(std::tuple(parameters...));
    plugpu_fake_call call = describe(parameters...);
    plugpu_status real_status = PLUGPU_OK;
    const plugpu_status status = sdk::guarded(error, [&] {
      backend.begin_call(call);
      if (call.device >= 0 && is_refused_if_lost(name_)) {
        backend.check_not_lost(call.device);
      }
      real_status = real_(instance, parameters...);
    });
    call.status = status != PLUGPU_OK ? status : real_status;
    sdk::guarded(nullptr, [&] { backend.end_call(call); });
    return call.status;
  }

  static inline const char* name_ = nullptr;
  static inline plugpu_status (*real_)(plugpu_instance*, Parameters...) = nullptr;
};

}  // namespace plugpu::fake

#pragma once

// Puts the Script in front of an entry of a table.

#include <plugpu/abi/plugin.h>
#include <plugpu/sdk/error.hpp>

#include <cstdint>
#include <string>
#include <tuple>
#include <type_traits>

#include "fake_backend.hpp"

namespace plugpu::fake {

// The parameters that an entry begins with, after the instance.
enum class Takes { other, device, device_stream, device_event_stream };

// What an entry does on a lost device.
enum class IfLost {
  refuses,
  works,
  works_then_fails  // So that queued work has stopped before the caller frees what it uses.
};

template <auto Field, Takes Leading, IfLost Conduct>
class Watch;

template <typename Table, typename... Parameters,
          plugpu_status (*Table::*Field)(plugpu_instance*, Parameters...), Takes Leading,
          IfLost Conduct>
class Watch<Field, Leading, Conduct> {
 public:
  static void install(Table& table, const char* name) noexcept {
    name_ = name;
    real_ = table.*Field;
    table.*Field = &enter;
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
    if (const std::string_view name = name_; name == "copy" || name.ends_with("allocate")) {
      call.size = (bytes_in(parameters) + ...);
    }
    return call;
  }

  static plugpu_status enter(plugpu_instance* instance, Parameters... parameters) noexcept {
    Script& script = *static_cast<FakeBackend*>(static_cast<void*>(instance));
    plugpu_error* error = std::get<sizeof...(Parameters) - 1>(std::tuple(parameters...));
    plugpu_fake_call call = describe(parameters...);
    const auto fail_if_lost = [&](IfLost when) {
      if (when == Conduct && script.is_lost(call.device)) {
        throw sdk::Error(PLUGPU_DEVICE_LOST, "the test has lost this device");
      }
    };
    plugpu_status real_status = PLUGPU_OK;
    const plugpu_status status = sdk::guarded(error, [&] {
      script.begin_call(call);
      fail_if_lost(IfLost::refuses);
      real_status = real_(instance, parameters...);
      fail_if_lost(IfLost::works_then_fails);
    });
    call.status = status != PLUGPU_OK ? status : real_status;
    sdk::guarded(nullptr, [&] { script.end_call(call); });
    return call.status;
  }

  static inline const char* name_ = nullptr;
  static inline plugpu_status (*real_)(plugpu_instance*, Parameters...) = nullptr;
};

}  // namespace plugpu::fake

#pragma once

#include <plugpu/abi/ext/graph.h>
#include <plugpu/abi/ext/strided_copy.h>
#include <plugpu/abi/plugin.h>

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cuda_hip/compiler.hpp"
#include "cuda_hip/findings.hpp"
#include "cuda_hip/kernels/launches.hpp"
#include "cuda_hip/library_spec.hpp"
#include "cuda_hip/vendor_library.hpp"

namespace plugpu::cuda_hip {

// What a vendor keeps for each thread: a CUcontext, or HIP's device index.
using Context = std::uint64_t;

// All that the shared GPU logic asks of a vendor. Every member is static.
//
// `calls` is the vendor's SymbolList. Where both vendors' calls have the same shape, the lists give
// them the same name and the shared logic makes them itself. The functions below cover the rest.
// They throw sdk::Error, except those that return the vendor's Result.
template <class V>
concept Adapter = requires(std::int32_t device, Context context, typename V::Result result,
                           typename V::Stream stream, typename V::Kernel kernel, void* memory,
                           std::uint64_t number, plugpu_device_info& info, Findings& findings,
                           const plugpu_copy_arguments& copy, plugpu_library library) {
  typename V::Event;
  typename V::Module;
  typename V::Graph;
  typename V::Executable;
  typename V::UserObject;
  typename V::Address;
  typename V::CaptureStatus;
  typename V::Paging;  // See Pages.
  V::calls;
  V::flags;
  V::attributes;
  V::kernel_attributes;
  { V::languages } -> std::convertible_to<const char*>;
  { V::binaries } -> std::convertible_to<const char*>;
  { V::name } -> std::convertible_to<const char*>;
  { V::dlpack_device_type } -> std::convertible_to<std::int32_t>;
  { V::library_specs } -> std::convertible_to<LibrarySpecs>;
  { V::compiler_spec } -> std::convertible_to<CompilerSpec>;

  // Opens the driver and resolves `calls`.
  V::start();
  { V::device_count() } -> std::same_as<std::int32_t>;
  { V::versions() } -> std::same_as<plugpu_backend_info>;
  V::examine(findings);

  // "out of memory (CUDA_ERROR_OUT_OF_MEMORY, 2)"
  { V::words_for(result) } -> std::same_as<std::string>;
  // Takes a failure of ours out of what the host's next error check would see.
  V::forget(result);
  // True if a call that has just failed did so after a fault, though its result may not say so.
  { V::has_faulted() } -> std::same_as<bool>;

  // What calls that name a device take.
  V::handle(device);
  // Adds the UUID, the name of the architecture and the range of priorities.
  V::describe(device, info);
  // False if nothing can have been queued on the device, as it has no context yet.
  { V::is_active(device) } -> std::same_as<bool>;
  { V::free_memory_without_context(device) } -> std::same_as<std::optional<std::uint64_t>>;

  { V::current_context() } -> std::same_as<Context>;
  { V::device_of_current(context) } -> std::same_as<std::int32_t>;
  // The one in which we work on `device`, created if need be.
  { V::context_of(device) } -> std::same_as<Context>;
  { V::make_current(context) } -> std::same_as<typename V::Result>;
  { V::native_context(device) } -> std::same_as<void*>;
  { V::owns_stream(device, stream) } -> std::same_as<bool>;
  // Whether any use of the default stream breaks the capture of a blocking stream.
  { V::default_stream_breaks_captures } -> std::convertible_to<bool>;
  { V::capture_flags() } -> std::same_as<std::uint32_t>;  // PLUGPU_CAPTURE_*
  // Takes an executable graph, the graph whose work it has, a later one, and the number of its
  // updates so far. Gives it the later one's work, or else says false and leaves it as it was.
  {
    V::update_graph(typename V::Executable{}, typename V::Graph{}, typename V::Graph{}, 0U)
  } -> std::same_as<bool>;
  // Throws if a kernel would not do its work in the order of `stream`, or of its capture.
  V::check_can_launch(stream);
  // Destroys what `calls.stream_destroy` only kept. It may wait for the device.
  V::destroy_spare_streams(device);

  { V::address(memory) } -> std::same_as<typename V::Address>;
  { V::copy(stream, copy) } -> std::same_as<typename V::Result>;
  { V::copy_rows(stream, plugpu_strided_copy_arguments{}) } -> std::same_as<typename V::Result>;
  // True if a copy may still be using ordinary host memory when `copy` returns.
  { V::copies_in_place(device) } -> std::same_as<bool>;
  { V::enable_peer(device) } -> std::same_as<typename V::Result>;

  { V::wait_at_least(stream, V::address(memory), number) } -> std::same_as<typename V::Result>;

  { V::library_search(library) } -> std::same_as<LibrarySearch>;
  // Throws if a handle of the library, which is open, would end the process. `device` is current.
  V::check_can_create(device, library);
  // One that suits `target`, which is empty if there is no device.
  { V::open_compiler(std::string()) } -> std::same_as<Compiler>;
  { V::compiler_target(device) } -> std::same_as<std::string>;
  // Whether the name has the form of this vendor's targets.
  { V::is_target(std::string_view()) } -> std::same_as<bool>;
  // Throws if the compiler would end the process over the target.
  V::check_can_compile(std::declval<const Compiler&>(), std::string());
  // How well code for the first target suits a device of the second: 0 if it cannot run.
  { V::rate_target(std::string_view(), std::string_view()) } -> std::same_as<std::int32_t>;
  // Throws PLUGPU_UNSUPPORTED if the driver does not tell.
  { V::list_kernels(typename V::Module{}) } -> std::same_as<std::vector<std::string>>;
  // The built-in kernels: a binary, or else their source.
  { V::built_in(kernels::Set::basic) } -> std::same_as<const char*>;
  { V::built_in_is_source } -> std::convertible_to<bool>;
  V::make_ready(device, kernel);
  { V::parameter_size(kernel, std::uint32_t{}) } -> std::same_as<std::uint64_t>;
};

// The values of the flags that the shared logic passes.
template <class CaptureMode>
struct Flags {
  unsigned non_blocking_stream;
  unsigned untimed_event;
  unsigned pin_for_all_devices;
  unsigned pin_read_only;
  CaptureMode relaxed_capture;
};

// The vendor's names for the facts of a device.
template <class Attribute>
struct Attributes {
  Attribute major;
  Attribute minor;
  Attribute integrated;
  Attribute multiprocessors;
  Attribute warp_size;
  Attribute threads_per_block;
  Attribute threads_per_multiprocessor;
  Attribute block_x;
  Attribute block_y;
  Attribute block_z;
  Attribute grid_x;
  Attribute grid_y;
  Attribute grid_z;
  Attribute shared_memory;
  Attribute waits_for_values;
};

// The same for a kernel.
template <class Attribute>
struct KernelAttributes {
  Attribute threads_per_block;
  Attribute registers;
  Attribute local_memory;
  Attribute shared_memory;
};

// One of the ABI's untyped handles, on its way into a vendor's call.
struct Native {
  void* handle;

  template <class T>
  operator T*() const {
    return static_cast<T*>(handle);
  }
};

}  // namespace plugpu::cuda_hip

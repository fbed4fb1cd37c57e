// The OpenCL backend's entries. Each finds its objects, and leaves the work to them.

#include <algorithm>
#include <memory>
#include <plugpu/sdk/matrix_product.hpp>
#include <plugpu/sdk/plugin.hpp>
#include <span>
#include <string_view>

#include "clblast.hpp"
#include "copies.hpp"
#include "cuda_hip/fork_and_exit_delay.hpp"
#include "diagnosis.hpp"
#include "discovery.hpp"
#include "draws.hpp"
#include "event.hpp"
#include "exit_delay.hpp"
#include "fill.hpp"
#include "gemm.hpp"
#include "host_memory.hpp"
#include "memory.hpp"
#include "module.hpp"
#include "program.hpp"
#include "reductions.hpp"
#include "streams.hpp"
#include "type_sizes.hpp"

namespace plugpu::opencl {
namespace {

using Index = std::int32_t;
using NativeStream = plugpu_native_stream;
using NativeEvent = plugpu_native_event;

// OpenCL has no current device.
constinit thread_local Index current_index = 0;

struct DeviceEntries {
  static Index start() {
    set_devices(discover_devices());
    delay_exit_for_pocl();
    return device_count();
  }

  static plugpu_backend_info backend_info() {
    Version newest;
    for (Index index = 0; index < device_count(); ++index) {
      newest = std::max(newest, device_at(index).facts().version);
    }
    auto info = sdk::make_record<plugpu_backend_info>();
    info.driver_major = newest.major;
    info.driver_minor = newest.minor;
    return info;
  }

  static plugpu_device_info device_info(Index device) {
    const Facts& facts = device_at(device).facts();
    plugpu_device_info info = facts.info;
    info.max_allocation -= facts.uses_svm ? Allocation::padding(facts) : 0;
    return info;
  }

  static plugpu_memory_info memory_info(Index device, std::uint32_t /*flags*/) {
    auto info = sdk::make_record<plugpu_memory_info>();
    info.total = device_at(device).facts().info.memory_total;
    info.free = PLUGPU_UNKNOWN_SIZE;
    return info;
  }

  static Index get_device() { return current_index; }
  static void set_device(Index device) { current_index = device; }
  static void device_synchronize(Index device) { Streams::of(device_at(device)).synchronize(); }

  static void diagnosis_examine(void (*report)(void*, const plugpu_finding*), void* user) {
    examine_installation(report, user);
  }
};

Event& event_of(NativeEvent event) {
  return *static_cast<Event*>(event);
}

struct StreamEntries {
  static NativeStream stream_create(Index device, std::int32_t /*priority*/) {
    return &Streams::of(device_at(device)).create();
  }
  static void stream_destroy(Index device, NativeStream stream) {
    Streams::of(device_at(device)).release(stream_of(device, stream));
  }
  static std::int32_t stream_query(Index device, NativeStream stream) {
    return stream_of(device, stream).is_done() ? 1 : 0;
  }
  static void stream_synchronize(Index device, NativeStream stream) {
    device_at(device).wait(stream_of(device, stream).tail().get());
  }
  static void stream_wait(Index device, NativeStream stream, NativeEvent event) {
    if (const EventRef latest = event_of(event).latest()) {
      stream_of(device, stream).wait_for(event_of(event).device(), latest);
    }
  }
  static void host_function_enqueue(Index device, NativeStream stream,
                                    void (*function)(void*, plugpu_status), void* user) {
    stream_of(device, stream).enqueue_host_work([=](plugpu_status earlier_work) {
      function(user, earlier_work);
    });
  }

  static NativeEvent event_create(Index device, std::uint32_t flags) {
    return new Event(device_at(device), flags);
  }
  static void event_destroy(Index /*device*/, NativeEvent event) { delete &event_of(event); }
  static void event_record(Index device, NativeEvent event, NativeStream stream) {
    event_of(event).record(stream_of(device, stream));
  }
  static std::int32_t event_query(Index device, NativeEvent event) {
    return device_at(device).is_done(event_of(event).latest().get()) ? 1 : 0;
  }
  static void event_synchronize(Index device, NativeEvent event) {
    device_at(device).wait(event_of(event).latest().get());
  }
  static double event_elapsed(Index /*device*/, NativeEvent start, NativeEvent end) {
    constexpr double nanoseconds_per_millisecond = 1e6;
    const auto between = static_cast<std::int64_t>(event_of(end).time() - event_of(start).time());
    return static_cast<double>(between) / nanoseconds_per_millisecond;
  }
};

struct MemoryEntries {
  static void* allocate(Index device, std::uint64_t size) {
    return Memory::of(device_at(device)).allocate(size);
  }
  static void deallocate(Index device, void* memory, std::uint64_t /*size*/) {
    Memory::of(device_at(device)).release(memory);
  }
  static void* host_memory_allocate(Index device, std::uint64_t size) {
    return allocate_host_memory(device_at(device), size);
  }
  static void host_memory_deallocate(Index device, void* memory, std::uint64_t /*size*/) {
    free_host_memory(device_at(device), memory);
  }

  static void copy(Index device, NativeStream stream, const plugpu_copy_arguments& arguments) {
    copy_bytes(stream_of(device, stream), arguments);
  }
  static void strided_copy(Index device, NativeStream stream,
                           const plugpu_strided_copy_arguments& arguments) {
    copy_rows(stream_of(device, stream), arguments);
  }
  static void fill(Index device, NativeStream stream, void* memory, std::uint64_t count,
                   const void* pattern, std::uint32_t pattern_size) {
    fill_memory(stream_of(device, stream), memory, count,
                {static_cast<const std::byte*>(pattern), pattern_size});
  }
  static void random_draw(Index device, NativeStream stream, const plugpu_draw& draw,
                          void* memory) {
    draw_values(stream_of(device, stream), draw, memory);
  }
  static double reduce_sum_squares_f32(Index device, NativeStream stream, const float* a,
                                       const float* b, std::uint64_t count) {
    return reduce_sum_squares(device, stream, PLUGPU_TYPE_FLOAT32, a, b, count, 1);
  }
  static double reduce_sum_squares(Index device, NativeStream stream, plugpu_type type,
                                   const void* a, const void* b, std::uint64_t count,
                                   double scale) {
    return sum_squares(stream_of(device, stream),
                       {.type = type, .a = a, .b = b, .count = count, .scale = scale});
  }
};

struct InteropEntries {
  static constexpr std::int32_t dlpack_device_type = 4;  // kDLOpenCL

  static void interop_check_stream(Index device, NativeStream* stream, std::int32_t* priority) {
    *stream = Streams::of(device_at(device)).adopt(static_cast<cl_command_queue>(*stream));
    *priority = 0;
  }
  static void interop_release_stream(Index device, NativeStream stream) {
    StreamEntries::stream_destroy(device, stream);
  }
  static void* interop_native_context(Index device) { return device_at(device).context(); }
  static void* interop_expose_stream(Index device, NativeStream native) {
    Stream& stream = stream_of(device, native);
    stream.expose();
    return stream.queue();
  }
  static void* interop_expose_event(Index /*device*/, NativeEvent event) {
    return event_of(event).expose();
  }
  static void interop_expose_memory(Index device, const void* memory, void** handle,
                                    std::uint64_t* offset) {
    const Location place = Memory::of(device_at(device)).locate(memory);
    *handle = place.buffer();
    *offset = place.offset;
  }
  static void* interop_adopt_memory(Index device, void* handle, std::uint64_t size) {
    return Memory::of(device_at(device)).adopt(static_cast<cl_mem>(handle), size);
  }
  static void interop_release_memory(Index device, void* memory) {
    Memory::of(device_at(device)).release(memory);
  }
};

struct ModuleEntries {
  static void* module_load(Index index, const void* image, std::uint64_t size) {
    const DriverWork work;
    Device& device = device_at(index);
    return new Module(device,
                      load_program(device, {static_cast<const unsigned char*>(image), size}));
  }
  static void* module_compile(Index index, const plugpu_compile_arguments& arguments) {
    const DriverWork work;
    Device& device = device_at(index);
    const ProgramRef program = compile_program(device, arguments);
    check_has_kernels(program.get(), {arguments.kernels, arguments.kernel_count});
    auto module = std::make_unique<Module>(device, with_gauges(device, program, arguments));
    for (std::uint32_t kernel = 0; kernel < arguments.kernel_count; ++kernel) {
      arguments.symbol(arguments.user, kernel, arguments.kernels[kernel]);  // C mangles no name.
    }
    return module.release();
  }
  static void module_unload(Index /*device*/, void* module) {
    const DriverWork work;
    delete static_cast<Module*>(module);
  }

  static void* module_find_kernel(Index /*device*/, void* module, const char* name) {
    const DriverWork work;
    return &static_cast<Module*>(module)->make_kernel(name);
  }
  static void module_list_symbols(Index /*device*/, void* module, std::int32_t kind,
                                  void (*each)(void*, const char*), void* user) {
    if (kind == PLUGPU_SYMBOL_KERNEL) {
      for (const std::string& name : kernel_names(static_cast<Module*>(module)->program())) {
        if (!is_gauge(name)) {
          each(user, name.c_str());
        }
      }
    }
  }
  static plugpu_kernel_info module_kernel_info(Index /*device*/, void* kernel) {
    return static_cast<Kernel*>(kernel)->info();
  }

  static void module_launch(Index /*device*/, NativeStream /*stream*/, void* /*kernel*/,
                            const plugpu_launch_shape& /*shape*/, void** /*arguments*/) {
    throw sdk::Error(PLUGPU_UNSUPPORTED, "a launch on OpenCL needs plugpu 1.1 or later");
  }
  static void module_launch_described(Index device, NativeStream stream, void* kernel,
                                      const plugpu_launch_shape& shape,
                                      const plugpu_kernel_argument* arguments,
                                      std::uint32_t count) {
    const DriverWork work;
    static_cast<Kernel*>(kernel)->launch(stream_of(device, stream), shape, {arguments, count});
  }
  static void module_enable_peer_access(Index /*device*/, Index /*peer*/) {
    throw sdk::Error(PLUGPU_UNSUPPORTED, "two devices share no context");
  }
};

// CLBlast has no handles. Its calls take the address of a queue, so that is what the core lends.
struct LibraryEntries {
  static plugpu_library_info library_info(plugpu_library library) {
    if (library != PLUGPU_LIBRARY_BLAS) {
      throw sdk::Error(PLUGPU_UNSUPPORTED, "the only library for OpenCL is CLBlast, its BLAS");
    }
    return Clblast::open().info;
  }
  static void* library_create(Index /*device*/, plugpu_library library) {
    library_info(library);
    return new cl_command_queue();
  }
  static void library_bind(Index device, plugpu_library /*library*/, void* handle,
                           NativeStream stream) {
    *static_cast<cl_command_queue*>(handle) =
        static_cast<cl_command_queue>(InteropEntries::interop_expose_stream(device, stream));
  }
  static void library_destroy(Index /*device*/, plugpu_library /*library*/, void* handle) {
    delete static_cast<cl_command_queue*>(handle);
  }

  static void library_gemm(Index device, NativeStream native, void* /*handle*/,
                           const plugpu_matrix_product& product) {
    Stream& stream = stream_of(device, native);
    stream.expose();
    multiply_and_conceal(stream, product);
  }
  // Binding has exposed the stream.
  static void library_gemm_f32(Index device, NativeStream native, void* /*handle*/,
                               const plugpu_gemm_arguments& one) {
    multiply_and_conceal(stream_of(device, native), sdk::detail::as_product(one));
  }

 private:
  // This borrower is the core, which is then done with the queue.
  static void multiply_and_conceal(Stream& stream, const plugpu_matrix_product& product) {
    try {
      multiply_matrices(stream, product);
    } catch (...) {
      stream.conceal();
      throw;
    }
    stream.conceal();
  }
};

struct Plugin : DeviceEntries,
                StreamEntries,
                MemoryEntries,
                InteropEntries,
                ModuleEntries,
                LibraryEntries {
  static constexpr const char* name = "opencl";
  static constexpr const char* version = PLUGPU_PLUGIN_VERSION;
  static constexpr std::uint64_t flags =
      PLUGPU_PLUGIN_PORTABLE | PLUGPU_PLUGIN_HOST_FUNCTIONS_MAY_BLOCK;

  static const void* extension(std::string_view wanted) noexcept {
    return cuda_hip::standard_extension_or_exit_hook<Plugin>(wanted);
  }
};

}  // namespace
}  // namespace plugpu::opencl

plugpu_status plugpu_plugin_entry(const plugpu_host* host, const plugpu_plugin** table,
                                  plugpu_error* error) {
  return plugpu::sdk::export_plugin<plugpu::opencl::Plugin>(host, table, error);
}

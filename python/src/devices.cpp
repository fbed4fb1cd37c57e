#include "scopes.hpp"
#include "streams.hpp"
#include "waits.hpp"

namespace plugpu::python {
namespace {

// The first use of a backend starts its driver, which can take seconds.
Device parse_device(std::string_view text) {
  const WithoutGil unlocked;
  return Device::parse(text);
}

nb::dict device_facts(Device device) {
  const DeviceInfo info = device.info();
  nb::dict facts;
  for (const auto& [key, text] : std::initializer_list<std::pair<const char*, const char*>>{
           {"name", info.name},
           {"uuid", info.uuid},
           {"pci_address", info.pci_address},
           {"architecture", info.architecture},
           {"target", info.target},
           {"languages", info.languages},
           {"binaries", info.binaries}}) {
    facts[key] = foreign_text(text);
  }
  facts["kind"] = info.kind == PLUGPU_DEVICE_KIND_GPU   ? "gpu"
                  : info.kind == PLUGPU_DEVICE_KIND_CPU ? "cpu"
                                                        : "other";
  facts["lowest_priority"] = info.lowest_priority;
  facts["highest_priority"] = info.highest_priority;
  facts["max_allocation"] = info.max_allocation;
  facts["memory_total"] = info.memory_total;
  facts["multiprocessor_count"] = info.multiprocessor_count;
  facts["warp_size"] = info.warp_size;
  facts["max_threads_per_block"] = info.max_threads_per_block;
  facts["max_shared_memory_per_block"] = info.max_shared_memory_per_block;
  facts["is_integrated"] = device.is_integrated();
  return facts;
}

nb::dict free_and_total(Device device) {
  const MemoryInfo info = without_gil([device] { return device.memory_info(); });
  nb::dict bytes;
  bytes["free"] = info.free;
  bytes["total"] = info.total;
  return bytes;
}

nb::dict memory_figures(const MemoryStats& stats) {
  nb::dict figures;
  figures["live_bytes"] = stats.live_bytes;
  figures["peak_live_bytes"] = stats.peak_live_bytes;
  figures["reserved_bytes"] = stats.reserved_bytes;
  figures["peak_reserved_bytes"] = stats.peak_reserved_bytes;
  figures["live_allocations"] = stats.live_allocations;
  figures["vendor_allocations"] = stats.vendor_allocations;
  figures["limit_bytes"] =
      stats.limit_bytes != SIZE_MAX ? std::optional(stats.limit_bytes) : std::nullopt;
  return figures;
}

void bind_device_memory(nb::class_<Device>& device) {
  device
      .def("memory_info", free_and_total, "The bytes of the whole device: \"free\" and \"total\".")
      .def(
          "memory_stats", [](Device self) { return memory_figures(self.memory_stats()); },
          "What plugpu's allocator holds.")
      .def(
          "pinned_memory_stats",
          [](Device self) { return memory_figures(self.pinned_memory_stats()); },
          "The same, of the pinned host memory.")
      .def("reset_peak_memory", &Device::reset_peak_memory,
           "Brings the peaks down to the present figures.")
      .def(
          "set_memory_limit",
          [](Device self, nb::handle bytes) {
            const auto limit = bytes.is_none() ? std::nullopt : std::optional(unsigned_of(bytes));
            without_gil([self, limit] { self.set_memory_limit(limit); });
          },
          "bytes"_a.none(), "Caps the reserved bytes. None lifts the cap.")
      .def(
          "write_memory_snapshot",
          [](Device self, nb::handle path) {
            without_gil([self, file = path_of(path)] { self.write_memory_snapshot(file); });
          },
          "path"_a, "Writes a file that PyTorch's memory viewer opens.")
      .def(
          "trim",
          [](Device self) {
            wait_for(self);
            const WithoutGil unlocked;
            self.trim();
            return self.memory_stats().reserved_bytes;
          },
          "Waits, and gives cached memory back. Returns the bytes that are still reserved.");
}

}  // namespace

void bind_devices(nb::module_& module) {
  nb::class_<Device> device(module, "Device",
                            "One device, such as Device(\"cuda:1\"), Device(\"gpu\") or "
                            "Device(\"cpu\"). In a `with` block it is its backend's current one.",
                            Scope::exit_slots(), nb::is_weak_referenceable());
  bind_device_memory(device);
  device
      .def(
          "__init__",
          [](Device* self, std::string_view text) { new (self) Device(parse_device(text)); },
          "text"_a)
      .def(
          "__init__",
          [](Device* self, nb::handle handle) {
            const Device named(static_cast<plugpu_device>(pointer_in(handle)));
            static_cast<void>(named.info());  // Refuses what is no device.
            new (self) Device(named);
          },
          "handle"_a)
      .def_static("parse", parse_device, "text"_a, "The same as Device(text).")
      .def_prop_ro(
          "backend", [](Device self) { return self.backend().name(); }, "Such as \"cuda\".")
      .def_prop_ro("index", &Device::index, "Among its backend's devices.")
      .def_prop_ro(
          "name", [](Device self) { return foreign_text(self.name()); }, "The product's.")
      .def_prop_ro(
          "handle", [](Device self) { return c_handle(self.handle()); },
          "For calls of the C API through ctypes.")
      .def("info", device_facts, "Facts that never change.")
      .def("can_access_peer", &Device::can_access_peer, "peer"_a,
           "Whether its kernels can use the peer's memory.")
      .def(
          "synchronize", [](Device self) { wait_for(self); }, "Waits for all its streams.")
      .def("current_stream", Scope::current_stream, "Where this thread's work on it goes.")
      .def(
          "default_stream", [](Device self) { return AnyStream(self.default_stream()); },
          "The vendor's legacy default stream.")
      .def(
          "per_thread_stream", [](Device self) { return AnyStream(self.per_thread_stream()); },
          "This thread's own stream.")
      .def(
          "launch_shape",
          [](Device self, nb::handle count) { return self.launch_shape(unsigned_of(count)); },
          "count"_a, "One dimension, with a thread for each of up to 2**32 elements.")
      .def(
          "native_context", [](Device self) { return number_of(self.native_context()); },
          ReleaseGil(), "The vendor's context.")
      .def(
          "dlpack_device",
          [](Device self) {
            const DlpackDevice place = dlpack_device(self);
            return std::pair(place.type, place.id);
          },
          "DLPack's device type and index.")
      .def("__enter__",
           [](nb::pointer_and_handle<Device> self) {
             Scope::open(self.h, *self.p);
             return nb::borrow(self.h);
           })
      .def(
          "__eq__", [](Device self, Device other) { return self == other; }, nb::is_operator())
      .def(
          "__lt__", [](Device self, Device other) { return self < other; }, nb::is_operator())
      .def(
          "__le__", [](Device self, Device other) { return self <= other; }, nb::is_operator())
      .def("__hash__", [](Device self) { return number_of(self.handle()); })
      .def("__reduce__",
           [](Device self) {
             return nb::make_tuple(nb::type<Device>(), nb::make_tuple(self.to_string()));
           })
      .def("__str__", &Device::to_string)
      .def("__repr__", [](Device self) { return "plugpu.Device('" + self.to_string() + "')"; });

  module.def("devices", devices, ReleaseGil(), "Every device of every backend.");
  module.def("gpus", gpus, ReleaseGil(),
             "The GPUs of all vendors, each once, in the order of gpu:N.");
  module.def("default_device", default_device, ReleaseGil(),
             "What PLUGPU_DEVICE names, or else the first GPU, or else the CPU.");
  module.def(
      "device_for_local_rank", [] { return device_for_local_rank(); }, ReleaseGil(),
      "This process's share of the GPUs, under MPI, Slurm or torchrun.");
}

}  // namespace plugpu::python

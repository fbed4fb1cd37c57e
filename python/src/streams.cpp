#include "streams.hpp"

#include <map>

#include "scopes.hpp"
#include "waits.hpp"

namespace plugpu::python {
namespace {

struct CurrentStream {
  AnyStream stream;
};

AnyStream create_stream(Device device, int priority) {
  return AnyStream(without_gil([=] { return std::make_shared<const Stream>(device, priority); }));
}

void check_stream_of(Device device, StreamView stream) {
  if (stream.device() != device) {
    refuse(PyExc_ValueError,
           "the stream is on " + stream.device().to_string() + ", not on " + device.to_string());
  }
}

AnyStream adopt_object(Device device, const nb::object& native) {
  if (nb::isinstance<AnyStream>(native)) {
    const auto& own = nb::cast<const AnyStream&>(native);
    check_stream_of(device, own.view);
    return own;
  }
  nb::object number = native;
  if (nb::hasattr(native, "__cuda_stream__")) {
    number = native.attr("__cuda_stream__")()[1];
  } else if (!nb::isinstance<nb::int_>(native)) {
    number = nb::getattr(native, "cuda_stream", nb::getattr(native, "ptr", native));
  }
  AnyStream stream = adopted(device, pointer_at(unsigned_of(number)));
  stream.foreign = native;
  return stream;
}

nb::tuple cuda_stream_protocol(const AnyStream& self) {
  if (const Device device = self.view.device(); device.backend() != backend("cuda")) {
    refuse(PyExc_TypeError, "a stream of " + device.to_string() + " is no CUDA stream");
  }
  return nb::make_tuple(0, number_of(self.view.native()));
}

std::string describe_stream(const AnyStream& self) try {
  const Device device = self.view.device();
  return std::string(self.view == device.default_stream() ? "<default " : "<") +
         "plugpu.Stream on " + device.to_string() + ", priority " +
         std::to_string(self.view.priority()) + '>';
} catch (const Error& error) {
  return std::string("<plugpu.Stream: ") + error.what() + '>';
}

void view_handle(AnyStream* self, Device device, nb::handle handle) {
  const StreamView view(static_cast<plugpu_stream>(pointer_in(handle)));
  check_stream_of(device, view);
  new (self) AnyStream(view);
}

void bind_stream_scopes(nb::module_& module, nb::class_<AnyStream>& stream) {
  nb::class_<CurrentStream>(module, "_CurrentStream", Scope::exit_slots())
      .def("__enter__", [](nb::pointer_and_handle<CurrentStream> self) {
        Scope::open(self.h, Scope::Kind::stream_alone, self.p->stream);
      });
  stream
      .def("__enter__",
           [](nb::pointer_and_handle<AnyStream> self) {
             Scope::open(self.h, Scope::Kind::stream, *self.p);
             return nb::borrow(self.h);
           })
      .def(
          "as_current", [](const AnyStream& self) { return CurrentStream{self}; },
          "For a `with` block that makes the stream current, and leaves the current device alone.");
}

void bind_events(nb::module_& module) {
  nb::class_<Event>(module, "Event",
                    "A point in a stream, which the host or any stream can wait for.",
                    nb::is_weak_referenceable())
      .def(
          "__init__", [](Event* self, Device device) { new (self) Event(device); }, "device"_a,
          ReleaseGil())
      .def_static("timed", &Event::timed, "device"_a, ReleaseGil(),
                  "One that also takes the time, for elapsed_milliseconds.")
      .def_prop_ro("device", &Event::device, "On whose streams it is recorded.")
      .def(
          "record",
          [](Event& self, const AnyStream* stream) {
            stream != nullptr ? self.record(stream->view) : self.record();
          },
          "stream"_a.none() = nb::none(),
          "Makes it stand for the work queued so far on the stream, by default the current one.")
      .def("is_done", &Event::is_done, "Whether its work has finished.")
      .def(
          "synchronize", [](const Event& self) { wait_for(self); }, "Waits for its work.")
      .def(
          "native", [](const Event& self) { return number_of(self.native()); },
          "The vendor's handle.")
      .def("__repr__",
           [](const Event& self) { return "<plugpu.Event on " + self.device().to_string() + '>'; });
  module.def(
      "elapsed_milliseconds",
      [](const Event& start, const Event& end) {
        wait_for(start);
        wait_for(end);
        return elapsed_milliseconds(start, end);
      },
      "start"_a, "end"_a,
      "Waits for two timed events of one device, and gives the time between them.");
}

}  // namespace

AnyStream adopted(Device device, plugpu_native_stream native) {
  if (native == nullptr) {
    return AnyStream(device.default_stream());
  }
  // The vendors' per-thread streams have small numbers, which mean another stream on each thread.
  constexpr std::uintptr_t lowest_address = 4096;
  if (number_of(native) < lowest_address) {
    return AnyStream(std::make_shared<const Stream>(Stream::adopt(device, native)));
  }
  // The interpreter's lock guards it.
  static auto& known = *new std::map<std::pair<plugpu_device, void*>, std::weak_ptr<const Stream>>;
  const std::pair key{device.handle(), native};
  if (const auto found = known.find(key); found != known.end()) {
    return AnyStream(found->second.lock());
  }
  const std::shared_ptr<const Stream> stream(new Stream(Stream::adopt(device, native)),
                                             [key](const Stream* ended) {
                                               known.erase(key);
                                               delete ended;
                                             });
  known.emplace(key, stream);
  return AnyStream(stream);
}

void bind_streams(nb::module_& module) {
  bind_events(module);
  nb::class_<AnyStream> stream(
      module, "Stream",
      "A queue of work on one device. In a `with` block it is current, and so is its device.",
      Scope::exit_slots(), nb::is_weak_referenceable());
  bind_stream_scopes(module, stream);
  stream
      .def(
          "__init__",
          [](AnyStream* self, Device device, int priority) {
            new (self) AnyStream(create_stream(device, priority));
          },
          "device"_a, "priority"_a = 0)
      .def("__init__", view_handle, "device"_a, "handle"_a)
      .def_static(
          "create", [](Device device) { return create_stream(device, 0); }, "device"_a,
          "The same as Stream(device).")
      .def_static("adopt", adopt_object, "device"_a, "native"_a,
                  "Wraps a stream of PyTorch, CuPy or cuda.core, or the number of one that will "
                  "outlive the result.")
      .def_prop_ro(
          "device", [](const AnyStream& self) { return self.view.device(); },
          "Where its work runs.")
      .def_prop_ro(
          "priority", [](const AnyStream& self) { return self.view.priority(); },
          "Greater is more urgent.")
      .def_prop_ro(
          "handle", [](const AnyStream& self) { return c_handle(self.view.handle()); },
          "For calls of the C API through ctypes.")
      .def(
          "native", [](const AnyStream& self) { return number_of(self.view.native()); },
          "The vendor's handle.")
      .def(
          "is_done", [](const AnyStream& self) { return self.view.is_done(); },
          "Whether all work queued so far has finished.")
      .def(
          "synchronize", [](const AnyStream& self) { wait_for(self.view); },
          "Waits for all work queued so far.")
      .def(
          "record", [](const AnyStream& self) { return self.view.record(); }, ReleaseGil(),
          "A new event for the work queued so far.")
      .def(
          "wait", [](const AnyStream& self, const Event& event) { self.view.wait(event); },
          "event"_a, ReleaseGil(),
          "Makes later work wait for an event of any device, without blocking.")
      .def("__cuda_stream__", cuda_stream_protocol)
      .def(
          "__eq__",
          [](const AnyStream& self, const AnyStream& other) { return self.view == other.view; },
          nb::is_operator())
      .def("__hash__", [](const AnyStream& self) { return number_of(self.view.handle()); })
      .def("__repr__", describe_stream);
}

}  // namespace plugpu::python

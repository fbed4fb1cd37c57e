#include <mutex>

#include "object_lock.hpp"
#include "streams.hpp"
#include "waits.hpp"

namespace plugpu::python {
namespace {

class CapturedGraph {
 public:
  void end_capture(StreamView stream) {
    const std::lock_guard guard(mutex_);
    if (handle_.get() != nullptr) {
      check(plugpu_graph_update(handle_.get(), stream.handle()));
    } else {
      handle_.reset(detail::output_of<plugpu_graph>(plugpu_stream_end_capture, stream.handle()));
    }
  }

  void launch() {
    const std::lock_guard guard(mutex_);
    check(plugpu_graph_launch(captured()));
  }

  std::uintptr_t native() {
    const std::lock_guard guard(mutex_);
    return number_of(detail::output_of<void*>(plugpu_graph_native, captured()));
  }

  std::string describe() {
    const std::lock_guard guard(mutex_);
    return handle_.get() != nullptr ? "<plugpu.Graph>" : "<plugpu.Graph, empty>";
  }

 private:
  [[nodiscard]] plugpu_graph captured() const {
    if (handle_.get() == nullptr) {
      throw Error(Status::invalid_state, "plugpu.Graph", "the graph has captured nothing yet");
    }
    return handle_.get();
  }

  ObjectLock mutex_;
  detail::Owned<plugpu_graph, plugpu_graph_destroy> handle_;
};

struct Capture {
  nb::object graph;
  nb::object stream;

  [[nodiscard]] StreamView view() const { return nb::cast<const AnyStream&>(stream).view; }

  [[nodiscard]] nb::object enter() const {
    wait_for(view());
    check(plugpu_stream_begin_capture(view().handle()));
    try {
      stream.attr("__enter__")();
    } catch (...) {
      plugpu_stream_end_capture(view().handle(), nullptr);
      throw;
    }
    return graph;
  }

  void exit(nb::handle failure, const nb::args& /*rest*/) const {
    const StreamView captured = view();
    auto& target = nb::cast<CapturedGraph&>(graph);
    stream.attr("__exit__")();
    if (!failure.is_none()) {
      plugpu_stream_end_capture(captured.handle(), nullptr);
      return;
    }
    const WithoutGil unlocked;
    target.end_capture(captured);
  }
};

}  // namespace

void bind_graphs(nb::module_& module) {
  nb::class_<Capture>(module, "_Capture")
      .def("__enter__", &Capture::enter)
      .def("__exit__", &Capture::exit, "failure"_a.none(), "rest"_a);
  nb::class_<CapturedGraph>(
      module, "Graph",
      "Work that is captured once and replayed. It keeps its arrays and modules alive.",
      nb::is_weak_referenceable())
      .def(nb::init())
      .def(
          "capture",
          [](nb::pointer_and_handle<CapturedGraph> self, nb::pointer_and_handle<AnyStream> stream) {
            return Capture{nb::borrow(self.h), nb::borrow(stream.h)};
          },
          "stream"_a,
          "For a `with` block whose work on the stream becomes the graph's, and does not run yet. "
          "A second capture updates the graph. If the block raises, its work is dropped.")
      .def("launch", &CapturedGraph::launch, ReleaseGil(), "Queues the work on the current stream.")
      .def("native", &CapturedGraph::native, ReleaseGil(), "The vendor's executable graph.")
      .def("__repr__", &CapturedGraph::describe, ReleaseGil());
}

}  // namespace plugpu::python

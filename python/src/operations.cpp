// Copies and collectives.

#include <plugpu/c/collectives.h>

#include "operands.hpp"

namespace plugpu::python {
namespace {

// bytes and bytearray have no element type of their own.
void check_same_type(DataType first, DataType second, bool allow_bytes) {
  constexpr DataType bytes = DataType::of<std::uint8_t>();
  if (first != second && !(allow_bytes && (first == bytes || second == bytes))) {
    refuse(PyExc_TypeError, "plugpu converts nothing, and the arrays are of " + name_of(first) +
                                " and " + name_of(second));
  }
}

void copy_array(nb::handle destination, nb::handle source) {
  Operands operands;
  const Array& to = operands.add_device_or_host(destination);
  const Array& from = operands.add_device_or_host(source);
  check_same_type(to.type, from.type, /*allow_bytes=*/true);
  if (to.size != from.size) {
    refuse(PyExc_ValueError, "cannot copy " + std::to_string(from.size) + " bytes to " +
                                 std::to_string(to.size) + ": the sizes must be equal");
  }
  void* target = to.writable();
  // A buffer may be memory that its owner has pinned, with which a copy is only queued.
  const Device awaited = !to.device ? from.device : !from.device ? to.device : Device();
  if (awaited || (to.is_pinned && from.is_pinned)) {
    operands.wait_for_earlier_work();
  }
  operands.run([&] {
    check(plugpu_copy(to.place(), target, from.place(), from.data, to.size));
    if (awaited) {
      awaited.current_stream().synchronize();
    }
  });
}

constexpr auto all_written = [](std::size_t /*place*/) { return true; };
constexpr auto all_read = [](std::size_t /*place*/) { return false; };

class Members {
 public:
  // `is_written` takes the place in the list.
  std::vector<plugpu_buffer_view> add(nb::handle arrays, auto is_written) {
    std::vector<plugpu_buffer_view> members;
    // A tuple, so that another thread cannot take an array away.
    for (const nb::handle object : lists_.emplace_back(arrays)) {
      const Array& array = operands.add(object);
      check_same_type(type_.value_or(array.type), array.type, /*allow_bytes=*/false);
      type_ = array.type;
      members.push_back({array.device.handle(),
                         is_written(members.size()) ? array.writable() : array.data, array.size});
    }
    return members;
  }

  [[nodiscard]] plugpu_type type() const {
    return type_number(type_.value_or(DataType::of<float>()));
  }

  Operands operands;

 private:
  std::vector<nb::tuple> lists_;
  std::optional<DataType> type_;
};

plugpu_reduction reduction_named(std::string_view name) {
  if (name != "sum" && name != "maximum") {
    refuse(PyExc_ValueError, R"(the reductions are "sum" and "maximum")");
  }
  return name == "sum" ? PLUGPU_REDUCTION_SUM : PLUGPU_REDUCTION_MAXIMUM;
}

void check_same_length(std::size_t destinations, std::size_t sources) {
  if (destinations != sources) {
    refuse(PyExc_ValueError, "there are " + std::to_string(destinations) + " destinations for " +
                                 std::to_string(sources) + " sources");
  }
}

void all_reduce_arrays(nb::handle arrays, std::string_view reduction) {
  Members members;
  const auto all = members.add(arrays, all_written);
  members.operands.run([&, type = members.type(), how = reduction_named(reduction)] {
    check(plugpu_all_reduce(all.data(), all.size(), type, how));
  });
}

void broadcast_arrays(nb::handle arrays, nb::handle root_place) {
  const std::size_t root = unsigned_of(root_place);
  Members members;
  const auto all = members.add(arrays, [root](std::size_t place) { return place != root; });
  members.operands.run([&] { check(plugpu_broadcast(all.data(), all.size(), root)); });
}

void all_gather_arrays(nb::handle destinations, nb::handle sources) {
  Members members;
  const auto to = members.add(destinations, all_written);
  const auto from = members.add(sources, all_read);
  check_same_length(to.size(), from.size());
  members.operands.run([&] { check(plugpu_all_gather(to.data(), from.data(), to.size())); });
}

void reduce_scatter_arrays(nb::handle destinations, nb::handle sources,
                           std::string_view reduction) {
  Members members;
  const auto to = members.add(destinations, all_written);
  const auto from = members.add(sources, all_read);
  check_same_length(to.size(), from.size());
  members.operands.run([&, type = members.type(), how = reduction_named(reduction)] {
    check(plugpu_reduce_scatter(to.data(), from.data(), to.size(), type, how));
  });
}

}  // namespace

void bind_operations(nb::module_& module) {
  module.def(
      "copy", copy_array, "destination"_a, "source"_a,
      "Copies between two arrays of one type and size, on any devices or the host. It waits "
      "if one is another library's host memory or both are pinned, and is otherwise only queued.");
  module.def("all_reduce", all_reduce_arrays, "members"_a, "reduction"_a = "sum",
             "Each array becomes the sum or the maximum of all, taken in the order of the list.");
  module.def("broadcast", broadcast_arrays, "members"_a, "root"_a = 0,
             "Each array becomes a copy of members[root].");
  module.def("all_gather", all_gather_arrays, "destinations"_a, "sources"_a,
             "Each destination becomes all the sources, end to end.");
  module.def("reduce_scatter", reduce_scatter_arrays, "destinations"_a, "sources"_a,
             "reduction"_a = "sum",
             "Destination i becomes part i of the sum or the maximum of the sources.");
}

}  // namespace plugpu::python

#include <mutex>

#include "object_lock.hpp"
#include "operands.hpp"

namespace plugpu::python {
namespace {

// Threads may share it, as they do NumPy's.
class LockedGenerator {
 public:
  explicit LockedGenerator(Generator generator) : generator_(generator) {}

  auto use(auto action) {
    const std::lock_guard guard(mutex_);
    return action(generator_);
  }

  auto use_without_gil(auto action) {
    const WithoutGil unlocked;
    return use(action);
  }

  Generator::State state() {
    return use_without_gil([](const Generator& it) { return it.state(); });
  }

 private:
  ObjectLock mutex_;
  Generator generator_;
};

// `draw` takes the generator, the array and its address.
void draw_into(LockedGenerator& generator, nb::handle object, auto check_type, auto draw) {
  Operands operands;
  const Array& array = operands.add_device_or_host(object);
  const plugpu_type type = check_type(array.type);
  void* values = array.writable();
  if (array.is_pinned) {
    operands.wait_for_earlier_work();
  }
  operands.run([&] {
    generator.use([&](Generator& it) { check(draw(it.handle(), array, type, values)); });
  });
}

plugpu_type word_type(DataType type) {
  if (type != DataType::of<std::uint32_t>() && type != DataType::of<std::int32_t>()) {
    refuse(PyExc_TypeError, "the array is of " + name_of(type) + ", and not of uint32 or int32");
  }
  return PLUGPU_TYPE_UINT32;
}

template <auto Draw>
void draw_reals(LockedGenerator& self, nb::handle object, double first, double second) {
  draw_into(self, object, real_type_number,
            [=](auto* state, const Array& array, plugpu_type type, void* values) {
              return Draw(state, array.place(), type, values, array.count(), first, second);
            });
}

void draw_bits(LockedGenerator& self, nb::handle object) {
  draw_into(self, object, word_type,
            [](auto* state, const Array& array, plugpu_type /*type*/, void* values) {
              return plugpu_generator_bits(state, array.place(),
                                           static_cast<std::uint32_t*>(values), array.count());
            });
}

nb::bytes save_state(LockedGenerator& self) {
  const auto bytes = self.use_without_gil([](const Generator& it) { return it.save(); });
  return nb::bytes(bytes.data(), bytes.size());
}

void load_state(LockedGenerator& self, const nb::bytes& state) {
  const std::span bytes(static_cast<const std::byte*>(state.data()), state.size());
  self.use_without_gil([bytes](Generator& it) { it.load(bytes); });
}

std::string describe_generator(LockedGenerator& self) {
  const Generator::State state = self.state();
  return "<plugpu.Generator seed " + std::to_string(state.seed) + ", subsequence " +
         std::to_string(state.subsequence) + ", offset " + std::to_string(state.offset) + '>';
}

}  // namespace

void bind_generators(nb::module_& module) {
  nb::class_<LockedGenerator>(module, "Generator",
                              "Random numbers: the same bits on every device, however a draw is "
                              "split. It draws into any library's array.",
                              nb::is_weak_referenceable())
      .def(
          "__init__",
          [](LockedGenerator* self, nb::handle seed, nb::handle subsequence) {
            new (self) LockedGenerator(Generator(unsigned_of(seed), unsigned_of(subsequence)));
          },
          "seed"_a, "subsequence"_a = 0)
      .def_prop_ro(
          "seed", [](LockedGenerator& self) { return self.state().seed; }, "What it was made with.")
      .def_prop_ro(
          "subsequence", [](LockedGenerator& self) { return self.state().subsequence; },
          "Which of the seed's independent sequences it draws from.")
      .def_prop_rw(
          "offset", [](LockedGenerator& self) { return self.state().offset; },
          [](LockedGenerator& self, nb::handle number) {
            self.use_without_gil(
                [offset = unsigned_of(number)](Generator& it) { it.set_offset(offset); });
          },
          "How many values it has drawn. Set it to skip or to go back.")
      .def("uniform", draw_reals<plugpu_generator_uniform>, "array"_a, "low"_a = 0.0,
           "high"_a = 1.0, "Fills the array with values in [low, high).")
      .def("normal", draw_reals<plugpu_generator_normal>, "array"_a, "mean"_a = 0.0,
           "deviation"_a = 1.0, "Fills the array with normal values.")
      .def("bits", draw_bits, "array"_a, "Fills an array of 32-bit integers with random bits.")
      .def("save", save_state, "The state, in a form that loads on any machine and later version.")
      .def("load", load_state, "state"_a, "Takes a saved state.")
      // What pickle does by itself, but only from protocol 2 on.
      .def("__reduce__",
           [](nb::pointer_and_handle<LockedGenerator> self) {
             return nb::make_tuple(nb::module_::import_("copyreg").attr("__newobj__"),
                                   nb::make_tuple(self.h.type()), save_state(*self.p));
           })
      .def("__setstate__",
           [](LockedGenerator& self, const nb::bytes& state) {
             load_state(*new (&self) LockedGenerator(Generator(0)), state);
           })
      .def("__repr__", describe_generator);
}

}  // namespace plugpu::python

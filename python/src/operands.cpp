#include "operands.hpp"

#include <algorithm>
#include <map>

namespace plugpu::python {
namespace {

// One device's part in an operation.
struct Side {
  StreamView running;
  std::vector<StreamView> others;
  bool is_awaited = false;

  void include(StreamView stream) {
    if (stream != running && std::ranges::find(others, stream) == others.end()) {
      others.push_back(stream);
    }
  }
};

const Array* own_array(nb::handle object) {
  const Array* array = nullptr;
  return !object.is_none() && nb::try_cast(object, array, /*convert=*/false) ? array : nullptr;
}

// A producer reuses memory in the order of its stream, which will follow the work. So the core need
// not hold the array, unless a graph of plugpu's may be capturing, or it has an error to give.
Device device_for_direct_use(const Loan& loan, Device expected) {
  const Device device = device_from_dlpack({loan.tensor().place.type, loan.tensor().place.id});
  const bool is_direct = loan.is_plain() && (!expected || device == expected) &&
                         device.current_stream() == device.default_stream();
  return is_direct ? device : Device();
}

}  // namespace

const Array& Operands::add(nb::handle object, Device expected) {
  if (const Array* own = own_array(object)) {
    add_own(own->device);
    return *own;
  }
  std::unique_ptr<Loan> loan = Loan::of_buffer(object);
  if (loan == nullptr) {
    loan = Loan::of_tensor(object, Loan::Use::operand);
  }
  const auto native = loan->stream();
  const Device direct = native ? device_for_direct_use(*loan, expected) : Device();
  const Array& array = direct ? borrowed_.emplace_front(direct, std::move(loan))
                              : borrowed_.emplace_front(std::move(loan), expected);
  foreign_.push_back(
      {array.device, native ? std::optional(adopted(array.device, *native)) : std::nullopt});
  return array;
}

const Array& Operands::add_device_or_host(nb::handle object) {
  std::unique_ptr<Loan> loan = own_array(object) == nullptr ? Loan::of_buffer(object) : nullptr;
  return loan != nullptr ? borrowed_.emplace_front(Device(), std::move(loan)) : add(object);
}

void Operands::wait_for_earlier_work() const {
  for (const Device device : own_) {
    wait_for(device.current_stream());
  }
  for (const auto& [device, stream] : foreign_) {
    wait_for(device.current_stream());
    if (stream) {
      wait_for(stream->view);
    }
  }
}

void Operands::run_among_streams(const std::function<void()>& work) {
  std::map<Device, Side> sides;
  for (const auto& [device, stream] : foreign_) {
    const StreamView current = device.current_stream();
    const auto [entry, is_first] = sides.try_emplace(device);
    Side& side = entry->second;
    if (is_first) {
      side.running = stream && current == device.default_stream() ? stream->view : current;
    }
    side.include(stream ? stream->view : current);
    side.is_awaited = side.is_awaited || !stream;
  }
  std::vector<StreamView> running;
  for (auto& [device, side] : sides) {
    running.push_back(side.running);
    if (std::ranges::find(own_, device) != own_.end()) {
      side.include(device.current_stream());
    }
    if (!side.others.empty() && side.running.is_capturing()) {
      std::erase_if(side.others, [](StreamView other) { return !other.is_capturing(); });
    }
  }
  {
    const WithoutGil unlocked;
    const MultiStreamGuard guard(running);
    for (const auto& [device, side] : sides) {
      for (const StreamView other : side.others) {
        side.running.wait(other.record());
      }
    }
    work();
    for (const auto& [device, side] : sides) {
      for (const StreamView other : side.others) {
        other.wait(side.running.record());
      }
    }
  }
  for (const auto& [device, side] : sides) {
    if (side.is_awaited && !side.running.is_capturing()) {
      wait_for(side.running);
    }
  }
}

}  // namespace plugpu::python

#pragma once

#include <forward_list>
#include <functional>
#include <vector>

#include "array.hpp"
#include "streams.hpp"
#include "waits.hpp"

// Note [Other libraries' arrays]
// An operation on such an array must follow that library's earlier work, and its later work must
// follow the operation. So where the library tells its current stream, the operation runs there,
// unless the program has made a stream of plugpu's current; and every other stream that has a part
// in it is ordered with that one, before and after. Where it tells none, as on the host, the call
// waits for the operation. A captured operation does not run yet, and a graph cannot wait for work
// outside it, so there only captured streams have a part.
namespace plugpu::python {

// The arrays of one operation.
class Operands {
 public:
  // An Array, or else any array with a buffer or __dlpack__, borrowed until the work is done.
  // Host memory counts as that of `expected`, where that is a CPU device.
  const Array& add(nb::handle object, Device expected = {});

  // The same, but a buffer stays ordinary host memory, with no device.
  const Array& add_device_or_host(nb::handle object);

  // For memory that plugpu's current stream on the device may have work for.
  void add_own(Device device) { own_.push_back(device); }

  // For work that the host does itself, or has to see through. Ctrl-C can end only this wait.
  void wait_for_earlier_work() const;

  // Calls `work` without the interpreter's lock.
  void run(const auto& work) {
    if (foreign_.empty()) [[likely]] {
      const WithoutGil unlocked;
      work();
    } else {
      run_among_streams(std::cref(work));
    }
  }

 private:
  struct Foreign {
    Device device;
    std::optional<AnyStream> stream;
  };

  void run_among_streams(const std::function<void()>& work);

  std::vector<Device> own_;
  std::vector<Foreign> foreign_;
  std::forward_list<Array> borrowed_;
};

}  // namespace plugpu::python

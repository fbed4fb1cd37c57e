#include "ops/reduction_ring.hpp"

#include <algorithm>
#include <utility>

#include "base/failure.hpp"
#include "memory/pool.hpp"

namespace plugpu::core {

std::shared_ptr<ReductionRing> make_reduction_ring(std::vector<Device*> users,
                                                   std::size_t results_size,
                                                   std::size_t inputs_size) {
  // A plugin's own memory is the only kind that is fast for it, and the CPU gains from none.
  std::ranges::sort(users, {}, [](const Device* user) {
    return std::pair(user->backend->ext.host_memory.allocate == nullptr,
                     user->backend->has(PLUGPU_PLUGIN_HOST_MEMORY));
  });
  for (Device* giver : users) {
    Allocation memory(allocate_pinned(*giver, results_size + inputs_size));
    if (std::ranges::all_of(users, [&](Device* user) { return pin_for(memory.get(), *user); })) {
      return std::make_shared<ReductionRing>(ReductionRing{
          std::move(memory), &pools_of(*giver).pinned, results_size, inputs_size, {}});
    }
  }
  fail(PLUGPU_UNSUPPORTED,
       "each backend of the members has host memory of its own, which another cannot pin. Add a "
       "member on the cpu backend.");
}

}  // namespace plugpu::core

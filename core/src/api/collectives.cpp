#include "ops/collectives.hpp"

#include <vector>

#include "api/objects.hpp"

using namespace plugpu::core;

namespace {

std::vector<Member> member_list(const plugpu_buffer_view* members, size_t count, const char* name) {
  if (count == 0) {
    fail(PLUGPU_INVALID_ARGUMENT, "the list of {} is empty", name);
  }
  std::vector<Member> list;
  list.reserve(count);
  for (const plugpu_buffer_view& member : array_argument(members, count, name)) {
    list.push_back({place_of(member.device, member.memory), member.size});
  }
  return list;
}

}  // namespace

plugpu_status plugpu_all_reduce(const plugpu_buffer_view* members, size_t count, plugpu_type type,
                                plugpu_reduction reduction) {
  return entry(__func__, [&] {
    all_reduce(member_list(members, count, "members"), {type, reduction});
  });
}

plugpu_status plugpu_broadcast(const plugpu_buffer_view* members, size_t count, size_t root) {
  return entry(__func__, [&] { broadcast(member_list(members, count, "members"), root); });
}

plugpu_status plugpu_all_gather(const plugpu_buffer_view* destinations,
                                const plugpu_buffer_view* sources, size_t count) {
  return entry(__func__, [&] {
    const std::vector<Member> to = member_list(destinations, count, "destinations");
    all_gather(to, member_list(sources, count, "sources"));
  });
}

plugpu_status plugpu_reduce_scatter(const plugpu_buffer_view* destinations,
                                    const plugpu_buffer_view* sources, size_t count,
                                    plugpu_type type, plugpu_reduction reduction) {
  return entry(__func__, [&] {
    const std::vector<Member> to = member_list(destinations, count, "destinations");
    reduce_scatter(to, member_list(sources, count, "sources"), {type, reduction});
  });
}

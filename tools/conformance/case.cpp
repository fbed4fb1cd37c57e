#include "conformance/case.hpp"

#include <algorithm>
#include <array>

namespace plugpu::conformance {
namespace {

constexpr std::array area_names{
    "devices",   "current device", "guards",  "copies", "streams", "host functions",
    "events",    "memory",         "peers",   "fill",   "random",  "reductions",
    "libraries", "options",        "kernels", "graphs",
};
static_assert(area_names.size() == static_cast<std::size_t>(Area::graphs) + 1);

std::vector<Case>& registered_cases() {
  static std::vector<Case> cases;
  return cases;
}

}  // namespace

const char* area_name(Area area) {
  return area_names.at(static_cast<std::size_t>(area));
}

std::vector<Case> all_cases() {
  return registered_cases();
}

bool register_case(const Case& which) noexcept {
  std::vector<Case>& cases = registered_cases();
  const auto later = [&](const Case& other) { return other.area > which.area; };
  cases.insert(std::find_if(cases.begin(), cases.end(), later), which);
  return true;
}

}  // namespace plugpu::conformance

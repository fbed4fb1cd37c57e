#pragma once

#include <string>
#include <vector>

namespace plugpu::conformance {

struct Subject;

// In the order in which they run: each relies on those before it, so mend the first failure first.
enum class Area {
  devices,
  current_device,
  guards,
  copies,
  streams,
  host_functions,
  events,
  memory,
  peers,
  fill,
  random,
  reductions,
  libraries,
  options,
  kernels,
  graphs,
};

const char* area_name(Area area);

// A case runs in a fresh process. It passes by returning.
struct Case {
  Area area;
  const char* behaviour;
  void (*run)(const Subject& subject);

  [[nodiscard]] std::string name() const { return std::string(area_name(area)) + ": " + behaviour; }
};

std::vector<Case> all_cases();

bool register_case(const Case& which) noexcept;

}  // namespace plugpu::conformance

// Defines a case, whose body gets `subject`.
#define CONFORMANCE_CASE(area, behaviour) CONFORMANCE_CASE_NUMBERED(area, behaviour, __COUNTER__)
#define CONFORMANCE_CASE_NUMBERED(area, behaviour, number) \
  CONFORMANCE_CASE_PASTED(area, behaviour, number)
#define CONFORMANCE_CASE_PASTED(area, behaviour, number)     \
  void case_##number(const Subject& subject);                \
  [[maybe_unused]] const bool registered_##number =          \
      register_case({Area::area, behaviour, case_##number}); \
  void case_##number(const Subject& subject)

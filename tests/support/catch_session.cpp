// Catch2's own implementation, which is slow to compile and so stands alone.

#if __has_include(<catch2/catch_session.hpp>)
#include <catch2/catch_session.hpp>
#include <catch2/catch_test_case_info.hpp>
#include <catch2/interfaces/catch_interfaces_registry_hub.hpp>
#include <catch2/interfaces/catch_interfaces_testcase.hpp>
#include <catch2/internal/catch_test_case_registry_impl.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
#else
#define CATCH_CONFIG_RUNNER
#define CATCH_CONFIG_DISABLE_MATCHERS
#define CATCH_CONFIG_FAST_COMPILE
#include <catch2/catch.hpp>
#endif

#include <array>

#include "support/catch_session.hpp"

namespace plugpu::test {
namespace {

bool assertion_failed = false;

#if __has_include(<catch2/catch_session.hpp>)
struct FailureListener : Catch::EventListenerBase {
  using EventListenerBase::EventListenerBase;
  void assertionEnded(const Catch::AssertionStats& stats) override {
    assertion_failed |= !stats.assertionResult.isOk();
  }
};
#else
struct FailureListener : Catch::TestEventListenerBase {
  using TestEventListenerBase::TestEventListenerBase;
  bool assertionEnded(const Catch::AssertionStats& stats) override {
    assertion_failed |= !stats.assertionResult.isOk();
    return true;
  }
};
#endif

CATCH_REGISTER_LISTENER(FailureListener)

}  // namespace

bool failed_so_far() {
  return assertion_failed;
}

std::vector<std::string> case_names() {
  std::vector<std::string> names;
  for (const auto& test : Catch::getRegistryHub().getTestCaseRegistry().getAllTests()) {
    names.push_back(test.getTestCaseInfo().name);
  }
  return names;
}

int run_case(const std::string& name) {
  std::string pattern;
  for (const char letter : name) {
    if (std::string_view(",[]\\\"~").find(letter) != std::string_view::npos) {
      pattern += '\\';
    }
    pattern += letter;
  }
  const std::array arguments{"test", "--warn", "NoAssertions", pattern.c_str()};
  Catch::Session session;
  const int failures = session.run(static_cast<int>(arguments.size()), arguments.data());
  // A name that the pattern missed would otherwise pass without running.
  const auto& config = session.config();
  const auto ran =
      Catch::filterTests(Catch::getAllTestCasesSorted(config), config.testSpec(), config);
  return failures == 0 && ran.size() == 1 ? 0 : 1;
}

}  // namespace plugpu::test

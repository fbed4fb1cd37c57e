#include "conformance/outcome.hpp"

#include <plugpu/error.hpp>
#include <stdexcept>

namespace plugpu::conformance {
namespace {

struct Skipped : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace

const char* verdict_name(Verdict verdict) {
  switch (verdict) {
    case Verdict::passed:
      return "passed";
    case Verdict::skipped:
      return "skipped";
    case Verdict::failed:
      break;
  }
  return "failed";
}

void skip(const std::string& reason) {
  throw Skipped(reason);
}

Outcome outcome_of(const std::function<Outcome()>& task) noexcept {
  try {
    return task();
  } catch (const Skipped& skipped) {
    return {Verdict::skipped, skipped.what()};
  } catch (const Error& error) {
    return {Verdict::failed,
            error.operation() + " gave " + to_string(error.status()) + ": " + error.what()};
  } catch (const std::exception& error) {
    return {Verdict::failed, error.what()};
  } catch (...) {
    return {Verdict::failed, "something threw an exception of an unknown type"};
  }
}

}  // namespace plugpu::conformance

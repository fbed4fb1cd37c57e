#pragma once

#include <functional>
#include <string>

namespace plugpu::conformance {

enum class Verdict { passed, failed, skipped };

const char* verdict_name(Verdict verdict);

struct Outcome {
  Verdict verdict = Verdict::failed;
  std::string reason;  // Why it failed, or why it does not apply.
};

// Ends a case that does not apply to the backend.
[[noreturn]] void skip(const std::string& reason);

// What `task` returns, or else the skip or failure that it throws.
Outcome outcome_of(const std::function<Outcome()>& task) noexcept;

}  // namespace plugpu::conformance

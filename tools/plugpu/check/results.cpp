#include "check/results.hpp"

#include <fmt/core.h>

#include "json_output.hpp"
#include "text/printable.hpp"

namespace plugpu::command {
namespace {

using conformance::Verdict;

constexpr std::size_t case_indent = 8;  // Past "  pass  ".

std::string text_start(const CheckResults& results) {
  return fmt::format("Checking {} ({})\nwith {}\n", styled(results.device, Style::strong),
                     printable(results.device_name), printable(results.plugin));
}

std::string verdict_mark(Verdict verdict) {
  switch (verdict) {
    case Verdict::passed:
      return styled("pass", Style::good);
    case Verdict::skipped:
      return styled("skip", Style::caution);
    case Verdict::failed:
      break;
  }
  return styled("FAIL", Style::bad);
}

std::string text_latest(const CheckResults& results) {
  const auto latest = results.cases.rbegin();
  const auto& [which, run] = *latest;
  std::string text;
  if (results.cases.size() == 1 || std::next(latest)->which->area != which->area) {
    text = '\n' + styled(conformance::area_name(which->area), Style::strong) + '\n';
  }
  text += fmt::format("  {}  {}", verdict_mark(run.outcome.verdict),
                      paragraph(which->behaviour, case_indent).substr(case_indent));
  if (run.outcome.verdict != Verdict::failed) {
    return text + paragraph(run.outcome.reason, case_indent, Style::faint);
  }
  return text + paragraph(run.outcome.reason, case_indent, Style::bad) +
         paragraph(run.output, case_indent, Style::faint);
}

std::string text_end(const CheckResults& results) {
  if (!results.error.empty()) {
    return "";
  }
  std::string text = "\n";
  for (const auto& [which, run] : results.cases) {
    if (run.outcome.verdict == Verdict::failed) {
      text += fmt::format("{}  {}\n", verdict_mark(Verdict::failed), which->name());
    }
  }
  const std::string counts = fmt::format(
      "{}: {} passed, {} failed, {} skipped", results.device, results.count(Verdict::passed),
      results.count(Verdict::failed), results.count(Verdict::skipped));
  return text + styled(counts, results.passed() ? Style::good : Style::bad) + '\n';
}

std::string tap_comments(std::string_view text) {
  std::string comments;
  for (const std::string& line : printable_lines(text)) {
    comments += "# " + line + '\n';
  }
  return comments;
}

std::string tap_start(const CheckResults& results) {
  return fmt::format("1..{}\n# {} ({}) with {}\n", results.planned, results.device,
                     printable(results.device_name), printable(results.plugin));
}

std::string tap_latest(const CheckResults& results) {
  const auto& [which, run] = results.cases.back();
  const std::string title = fmt::format("{} - {}", results.cases.size(), which->name());
  switch (run.outcome.verdict) {
    case Verdict::passed:
      return fmt::format("ok {}\n", title);
    case Verdict::skipped:
      return fmt::format("ok {} # SKIP {}\n", title, printable(run.outcome.reason));
    case Verdict::failed:
      break;
  }
  return fmt::format("not ok {}\n{}{}", title, tap_comments(run.outcome.reason),
                     tap_comments(run.output));
}

std::string tap_end(const CheckResults& results) {
  return results.error.empty() ? "" : "Bail out! " + printable(results.error) + '\n';
}

std::string nothing_yet(const CheckResults& /*results*/) {
  return "";
}

}  // namespace

ResultWriter result_writer(Format format) {
  switch (format) {
    case Format::json:
      return {nothing_yet, nothing_yet, json_document};
    case Format::tap:
      return {tap_start, tap_latest, tap_end};
    case Format::text:
      break;
  }
  return {text_start, text_latest, text_end};
}

}  // namespace plugpu::command

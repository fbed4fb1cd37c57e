#include "ops/late_macros.hpp"

#include <fmt/core.h>
#include <plugpu/sdk/line_directive.hpp>

#include <algorithm>
#include <optional>
#include <set>

#include "base/text.hpp"
#include "ops/gather.hpp"
#include "ops/include_lines.hpp"

namespace plugpu::core {
namespace {

// Empty unless the option is a -D or a -U of a name that a header may use for something else.
std::string_view clashing_name(std::string_view option) {
  if (!option.starts_with("-D") && !option.starts_with("-U")) {
    return {};
  }
  option.remove_prefix(2);
  const std::string_view name = option.substr(0, option.find_first_of("=("));
  const bool is_upper_case =
      std::ranges::none_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
  const bool is_for_macros_only = name.starts_with('_') || name == "NDEBUG" ||
                                  (is_upper_case && name.find('_') != std::string_view::npos);
  return is_for_macros_only || !std::ranges::all_of(name, is_word_character) ? "" : name;
}

// A compiler cuts such an option at the end of its first line. The empty line after it ends a value
// whose last character is a backslash.
std::string directive_for(std::string_view option) {
  const std::string_view macro = option.substr(2, option.find('\n') - 2);
  if (option.starts_with("-U")) {
    return fmt::format("#undef {}\n", macro);
  }
  const std::size_t equals = macro.find('=');
  return fmt::format("#define {} {}\n\n", macro.substr(0, equals),
                     equals == std::string_view::npos ? "1" : macro.substr(equals + 1));
}

bool has_directive(std::string_view text, std::string_view directive, std::string_view name) {
  for (auto at = text.find(directive); at != text.npos; at = text.find(directive, at + 1)) {
    const std::string_view rest = trimmed(text.substr(at + directive.size()));
    if (std::string_view(rest.begin(), std::ranges::find_if_not(rest, is_word_character)) == name) {
      return true;
    }
  }
  return false;
}

// All that a compiler may read of a source before the prelude, whichever conditions hold.
class Preamble {
 public:
  explicit Preamble(const KernelSource& source) : source_(source) {
    const std::string_view text = source.text;
    const std::vector<IncludeLine> lines = find_include_lines(text).lines;
    if (!lines.empty() && is_prelude(lines.front()) &&
        std::count(text.data(), lines.front().operand.data(), '#') == 1) {
      return;
    }
    // Gathering leaves an -I only where it leaves the files to the compiler.
    is_unknown_ = std::ranges::any_of(
        source.options, [](const std::string& option) { return option.starts_with("-I"); });
    read(text);
    text_.resize(end_);
  }

  [[nodiscard]] bool may_change(std::string_view macro) const {
    return is_unknown_ || has_directive(text_, "undef", macro) ||
           has_directive(text_, "define", macro);
  }

 private:
  static bool is_prelude(const IncludeLine& line) {
    return line.name().starts_with("plugpu/kernel");
  }

  void read(std::string_view text) {
    for (const IncludeLine& line : find_include_lines(text).lines) {
      const auto start = static_cast<std::size_t>(line.operand.data() - text.data());
      text_.append(text.substr(0, start)).push_back('\n');
      text.remove_prefix(start);
      const auto header = source_.headers.find(std::string(line.name()));
      const bool is_supplied = header != source_.headers.end();
      if (is_supplied && seen_.insert(header->first).second) {
        read(header->second);
      } else if (is_supplied || is_prelude(line)) {
        end_ = text_.size();  // A condition may have skipped every earlier way to the prelude.
      }
    }
    text_.append(text).push_back('\n');
  }

  const KernelSource& source_;
  std::set<std::string_view> seen_;
  std::string text_;
  std::size_t end_ = 0;
  bool is_unknown_ = false;
};

}  // namespace

LateMacros::LateMacros(const KernelSource& source) {
  // A file that an option includes comes before the source, and must see the macros.
  const bool must_be_early = std::ranges::any_of(source.options, includes_a_file);
  std::optional<Preamble> preamble;
  for (const std::string& option : source.options) {
    const std::string_view name = clashing_name(option);
    if (name.empty() || must_be_early) {
      other_options.push_back(option);
      continue;
    }
    definitions += directive_for(option);
    if (!preamble) {
      preamble.emplace(source);
    }
    // NVRTC has no push_macro, so a macro can only be restored to the value that its option gave.
    if (!preamble->may_change(name)) {
      hiding_ += fmt::format("#undef {}\n", name);
      restoring_ += directive_for(option);
    }
  }
  if (!definitions.empty()) {
    definitions = sdk::detail::line_directive("the options") + definitions +
                  sdk::detail::line_directive(source.name);
  }
}

std::string LateMacros::hidden_from(const std::string& prelude) const {
  return hiding_.empty() ? prelude
                         : fmt::format("#ifndef PLUGPU_KERNEL_CUH\n{}#line 1\n{}{}#endif\n",
                                       hiding_, prelude, restoring_);
}

}  // namespace plugpu::core

#include "ops/late_macros.hpp"

#include <fmt/core.h>
#include <plugpu/sdk/line_directive.hpp>

#include <algorithm>

#include "base/text.hpp"
#include "ops/gather.hpp"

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

bool undefines(std::string_view text, std::string_view name) {
  constexpr std::string_view directive = "undef";
  for (auto at = text.find(directive); at != text.npos; at = text.find(directive, at + 1)) {
    const std::string_view rest = trimmed(text.substr(at + directive.size()));
    if (std::string_view(rest.begin(), std::ranges::find_if_not(rest, is_word_character)) == name) {
      return true;
    }
  }
  return false;
}

// NVRTC has no push_macro, so a macro can only be restored to the value that its option gave.
bool may_change_before_prelude(const KernelSource& source, std::string_view name) {
  const std::string_view text = source.text;
  return undefines(text.substr(0, text.find("<plugpu/kernel.cuh>")), name) ||
         std::ranges::any_of(source.headers,
                             [name](const auto& header) { return undefines(header.second, name); });
}

}  // namespace

LateMacros::LateMacros(const KernelSource& source) {
  // A file that an option includes comes before the source, and must see the macros.
  const bool must_be_early = std::ranges::any_of(source.options, includes_a_file);
  for (const std::string& option : source.options) {
    const std::string_view name = clashing_name(option);
    if (name.empty() || must_be_early) {
      other_options.push_back(option);
      continue;
    }
    definitions += directive_for(option);
    if (!may_change_before_prelude(source, name)) {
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

#include "signature.hpp"

#include <algorithm>

namespace plugpu::python {
namespace {

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
  constexpr std::string_view blanks = " \t\r\n";
  for (auto start = text.find_first_not_of(blanks); start != std::string_view::npos;) {
    const auto end = std::min(text.find_first_of(blanks, start), text.size());
    words.emplace_back(text.substr(start, end - start));
    start = text.find_first_not_of(blanks, end);
  }
  return words;
}

std::string joined(const std::vector<std::string>& words) {
  std::string text;
  for (const std::string& word : words) {
    text.append(text.empty() ? "" : " ").append(word);
  }
  return text;
}

Parameter parse_parameter(std::string_view text) {
  const std::size_t star = text.find_first_of("*[");
  std::vector<std::string> words = words_of(text.substr(0, star));
  Parameter parameter{.text = joined(words_of(text)),
                      .is_pointer = star != std::string_view::npos,
                      .is_const = std::erase(words, "const") > 0,
                      .type = {}};
  std::erase(words, "volatile");
  if (words.empty()) {
    refuse(PyExc_ValueError, "the signature has a parameter with no type");
  }
  // What follows the type is a name, or the needless `int` of "long int".
  for (; !parameter.type && !words.empty(); words.pop_back()) {
    parameter.type = type_in_c(joined(words));
  }
  if (std::ranges::count(text, '*') > 1) {
    parameter.type.reset();
  }
  return parameter;
}

}  // namespace

std::vector<Parameter> parse_signature(std::string_view signature) {
  if (const auto open = signature.find('('); open != std::string_view::npos) {
    signature = signature.substr(open + 1, signature.rfind(')') - open - 1);  // "void(int*)"
  }
  std::vector<Parameter> parameters;
  if (words_of(signature).empty()) {
    return parameters;
  }
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t at = 0; at <= signature.size(); ++at) {
    if (at == signature.size() || (signature[at] == ',' && depth == 0)) {
      parameters.push_back(parse_parameter(signature.substr(start, at - start)));
      start = at + 1;
    } else {
      depth += (signature[at] == '<' ? 1 : 0) - (signature[at] == '>' ? 1 : 0);
    }
  }
  return parameters;
}

}  // namespace plugpu::python

#include "signature.hpp"

#include <algorithm>

namespace plugpu::python {
namespace {

constexpr std::string_view blanks = " \t\r\n";

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words;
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

std::string without_comments(std::string_view text) {
  std::string code;
  while (!text.empty()) {
    if (text.starts_with("//") || text.starts_with("/*")) {
      const std::string_view closer = text[1] == '/' ? "\n" : "*/";
      const std::size_t end = text.find(closer, 2);
      text.remove_prefix(end == std::string_view::npos ? text.size() : end + closer.size());
      code += ' ';
    } else {
      code += text.front();
      text.remove_prefix(1);
    }
  }
  return code;
}

// The same text, with dots for all that is inside <> or ().
std::string outermost(std::string_view text) {
  std::string outer(text);
  int depth = 0;
  for (char& letter : outer) {
    depth -= letter == '>' || letter == ')' ? 1 : 0;
    const bool is_inside = depth > 0;
    depth += letter == '<' || letter == '(' ? 1 : 0;
    letter = is_inside ? '.' : letter;
  }
  return outer;
}

// C takes the words of "long unsigned int" in any order. What follows the type is a name.
std::optional<DataType> type_of_words(const std::vector<std::string>& words) {
  const auto has = [&words](std::string_view word) { return std::ranges::count(words, word) > 0; };
  if (has("__int128") || has("_Complex") || (has("long") && has("double"))) {
    return std::nullopt;
  }
  const std::string sign = has("unsigned") ? "unsigned " : "";
  if (has("char")) {
    return type_in_c((has("signed") ? "signed " : sign) + "char");
  }
  if (has("short") || has("long")) {
    return type_in_c(sign + (has("short") ? "short" : "long"));
  }
  return type_in_c(has("signed") || has("unsigned") ? sign + "int" : words.front());
}

Parameter parse_parameter(std::string_view text) {
  std::string outer = outermost(text);
  outer.resize(std::min(outer.find('='), outer.size()));
  const std::size_t star = outer.find_first_of("*[&");
  std::vector<std::string> words = words_of(std::string_view(outer).substr(0, star));
  Parameter parameter{.text = joined(words_of(text)),
                      .is_pointer = star != std::string_view::npos,
                      .is_const = std::erase(words, "const") > 0,
                      .type = {}};
  // OpenCL's constant memory is read-only.
  parameter.is_const |= std::erase(words, "constant") + std::erase(words, "__constant") > 0;
  for (const char* qualifier : {"volatile", "__grid_constant__", "restrict", "__restrict",
                                "__restrict__", "global", "__global"}) {
    std::erase(words, qualifier);
  }
  if (words.empty()) {
    refuse(PyExc_ValueError, "the signature has a parameter with no type");
  }
  if (std::ranges::count(outer, '*') <= 1) {
    parameter.type = type_of_words(words);
  }
  return parameter;
}

// Of "void(int*)" or a whole declaration, what is inside the last parentheses.
std::string_view parameter_list(std::string_view code) {
  const std::size_t last = code.find_last_not_of(std::string(blanks) + ";{");
  if (last == std::string_view::npos || code[last] != ')') {
    return code;
  }
  const std::size_t first = outermost(code).rfind('(') + 1;
  return code.substr(first, last - first);
}

}  // namespace

std::vector<Parameter> parse_signature(std::string_view signature) {
  const std::string code = without_comments(signature);
  const std::string_view list = parameter_list(code);
  std::vector<Parameter> parameters;
  if (const std::string all = joined(words_of(list)); all.empty() || all == "void") {
    return parameters;
  }
  const std::string outer = outermost(list) + ',';
  for (std::size_t start = 0; start < outer.size();) {
    const std::size_t end = outer.find(',', start);
    parameters.push_back(parse_parameter(list.substr(start, end - start)));
    start = end + 1;
  }
  return parameters;
}

}  // namespace plugpu::python

#pragma once

#include <string>
#include <string_view>

#include "modules/survey.hpp"

namespace plugpu::cpu {

// The symbol of an `extern "C"` kernel tells neither its namespace nor its parameters. A survey of
// the source without that linkage does.
std::string without_c_linkage(std::string preprocessed);
void learn_cpp_symbols(Survey& survey, const Survey& without_linkage);

// Gives each kernel whose entry the compiler's `messages` blame its next spelling. False if none
// of them has another.
bool respell_kernels(Survey& survey, std::string_view messages);

// C++ that defines an image's table, to follow the source. See Note [Two passes].
std::string table_source(const Survey& survey);

}  // namespace plugpu::cpu

#pragma once

#include <string>

namespace plugpu {
struct Report;
}

// Every JSON document that the command writes. They are in one file because the JSON library is
// slow to compile, and because their keys are a promise to scripts.
namespace plugpu::command {

struct BenchResults;
struct CheckResults;
struct Listing;

std::string json_document(const Listing& listing);
std::string json_document(const Report& report);
std::string json_document(const CheckResults& results);
std::string json_document(const BenchResults& results);

}  // namespace plugpu::command

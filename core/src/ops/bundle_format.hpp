#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ops/kernel_source.hpp"

// A bundle as bytes. It is stored data: docs/bundles.md defines it.
namespace plugpu::core {

// The symbols of the kernels that were listed for a compilation, by the names that were listed.
using ListedSymbols = std::map<std::string, std::string>;

// A load seldom needs the symbols or the source, so they stay encoded until it does.
struct BundleImage {
  std::string_view target;
  std::string_view code;
  std::string_view symbols;
};

// Its views are of bytes that somebody else owns.
struct BundleContents {
  std::vector<BundleImage> images;
  std::string_view source;  // Empty if there is none.
};

std::string encode_symbols(const ListedSymbols& symbols);
ListedSymbols decode_symbols(std::string_view records);

std::string encode_source(const KernelSource& source);
KernelSource decode_source(std::string_view records);

// True also for a bundle that is damaged after its first bytes.
bool is_bundle(std::string_view bytes) noexcept;

std::string encode_bundle(const BundleContents& contents);

// Throws PLUGPU_BAD_DATA.
BundleContents decode_bundle(std::string_view bytes);

}  // namespace plugpu::core

#include "ops/bundle_format.hpp"

#include <bit>
#include <cstdint>
#include <cstring>

#include "base/checksum.hpp"
#include "base/failure.hpp"

namespace plugpu::core {
namespace {

static_assert(std::endian::native == std::endian::little, "numbers are stored as they are held");

constexpr std::string_view bundle_mark = "\x89PLUGPU\n";
constexpr std::uint64_t bundle_version = 1;
constexpr std::size_t bundle_head_size = bundle_mark.size() + 2 * sizeof(std::uint64_t);

enum class RecordKind : std::uint64_t { image = 1, symbol, source, option, header, kernel };

void append_number(std::string& bytes, std::uint64_t number) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

void append_record(std::string& bytes, RecordKind kind, std::string_view name,
                   std::string_view value = {}) {
  append_number(bytes, static_cast<std::uint64_t>(kind));
  append_number(bytes, name.size());
  append_number(bytes, value.size());
  bytes.append(name).append(value);
}

[[noreturn]] void refuse_bundle(const std::string& reason) {
  fail(PLUGPU_BAD_DATA, "the bundle is damaged: {}. Copy it again, as binary, or build it again.",
       reason);
}

std::string_view take_bytes(std::string_view& rest, std::uint64_t size) {
  if (size > rest.size()) {
    refuse_bundle("it ends in the middle of a field");
  }
  const std::string_view taken = rest.substr(0, size);
  rest.remove_prefix(size);
  return taken;
}

std::uint64_t take_number(std::string_view& rest) {
  std::uint64_t number = 0;
  std::memcpy(&number, take_bytes(rest, sizeof number).data(), sizeof number);
  return number;
}

// What lies between the head and the checksum, once both have been checked.
std::string_view checked_records(std::string_view bytes) {
  std::string_view rest = bytes;
  if (take_bytes(rest, bundle_mark.size()) != bundle_mark) {
    refuse_bundle("its first bytes were changed");
  }
  const std::uint64_t version = take_number(rest);
  if (const std::uint64_t size = take_number(rest); size != bytes.size()) {
    refuse_bundle(fmt::format("it has {} bytes, and should have {}", bytes.size(), size));
  }
  const std::string_view records = take_bytes(rest, rest.size() - sizeof(std::uint64_t));
  if (take_number(rest) != checksum(bytes.substr(0, bundle_head_size + records.size()))) {
    refuse_bundle("its bytes do not match their checksum");
  }
  if (version != bundle_version) {
    fail(
        PLUGPU_BAD_DATA,
        "the bundle has version {}, and this plugpu reads version {}. Load it with a newer plugpu.",
        version, bundle_version);
  }
  return records;
}

struct BundleRecord {
  RecordKind kind;
  std::string_view name;
  std::string_view value;
  std::string_view whole;
};

void for_each_record(std::string_view rest, auto visit) {
  while (!rest.empty()) {
    const std::string_view start = rest;
    const auto kind = static_cast<RecordKind>(take_number(rest));
    const std::uint64_t name_size = take_number(rest);
    const std::uint64_t value_size = take_number(rest);
    const std::string_view name = take_bytes(rest, name_size);
    const std::string_view value = take_bytes(rest, value_size);
    visit(BundleRecord{kind, name, value, start.substr(0, start.size() - rest.size())});
  }
}

// The images come first, each with its symbols, so that each run of records has no gap.
void add_record(BundleContents& contents, const BundleRecord& record) {
  const auto extend = [&record](std::string_view& run) {
    run =
        run.empty() ? record.whole : std::string_view(run.data(), run.size() + record.whole.size());
  };
  const bool is_in_source = !contents.source.empty();
  const bool follows_source = record.kind == RecordKind::option ||
                              record.kind == RecordKind::header ||
                              record.kind == RecordKind::kernel;
  if (record.kind == RecordKind::image && !is_in_source) {
    contents.images.push_back({.target = record.name, .code = record.value, .symbols = {}});
  } else if (record.kind == RecordKind::symbol && !is_in_source && !contents.images.empty()) {
    extend(contents.images.back().symbols);
  } else if (is_in_source ? follows_source : record.kind == RecordKind::source) {
    extend(contents.source);
  } else {
    refuse_bundle(fmt::format("a record of kind {} is out of place",
                              static_cast<std::uint64_t>(record.kind)));
  }
}

}  // namespace

bool is_bundle(std::string_view bytes) noexcept {
  // A transfer as text changes the mark's first byte or its last.
  constexpr std::string_view letters = bundle_mark.substr(1, bundle_mark.size() - 2);
  return bytes.starts_with(bundle_mark.front()) ||
         (!bytes.empty() && bytes.substr(1).starts_with(letters));
}

std::string encode_symbols(const ListedSymbols& symbols) {
  std::string records;
  for (const auto& [name, symbol] : symbols) {
    append_record(records, RecordKind::symbol, name, symbol);
  }
  return records;
}

ListedSymbols decode_symbols(std::string_view records) {
  ListedSymbols symbols;
  for_each_record(records, [&](const BundleRecord& it) { symbols.emplace(it.name, it.value); });
  return symbols;
}

std::string encode_source(const KernelSource& source) {
  std::string records;
  append_record(records, RecordKind::source, source.name, source.text);
  for (const std::string& option : source.options) {
    append_record(records, RecordKind::option, option);
  }
  for (const auto& [name, text] : source.headers) {
    append_record(records, RecordKind::header, name, text);
  }
  for (const std::string& kernel : source.kernels) {
    append_record(records, RecordKind::kernel, kernel);
  }
  return records;
}

KernelSource decode_source(std::string_view records) {
  KernelSource source;
  for_each_record(records, [&source](const BundleRecord& it) {
    if (it.kind == RecordKind::source) {
      source.name = it.name;
      source.text = it.value;
    } else if (it.kind == RecordKind::header) {
      source.headers.emplace(it.name, it.value);
    } else {
      (it.kind == RecordKind::option ? source.options : source.kernels).emplace_back(it.name);
    }
  });
  return source;
}

std::string encode_bundle(const BundleContents& contents) {
  std::string records;
  for (const BundleImage& image : contents.images) {
    append_record(records, RecordKind::image, image.target, image.code);
    records += image.symbols;
  }
  records += contents.source;
  std::string bytes(bundle_mark);
  append_number(bytes, bundle_version);
  append_number(bytes, bundle_head_size + records.size() + sizeof(std::uint64_t));
  bytes += records;
  append_number(bytes, checksum(bytes));
  return bytes;
}

BundleContents decode_bundle(std::string_view bytes) {
  BundleContents contents;
  for_each_record(checked_records(bytes),
                  [&](const BundleRecord& it) { add_record(contents, it); });
  return contents;
}

}  // namespace plugpu::core

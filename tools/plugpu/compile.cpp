#include "compile.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <plugpu/kernel_source.hpp>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <span>
#include <sstream>
#include <system_error>

#include "exit_code.hpp"

namespace plugpu::command {
namespace {

[[noreturn]] void stop_for_file(const char* verb, const std::string& path, int cause) {
  throw Stop(ExitCode::failure,
             fmt::format("cannot {} {}: {}", verb, path, std::generic_category().message(cause)));
}

std::string read_source(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path)) {
    stop_for_file("read", path, file ? EISDIR : errno);
  }
  std::ostringstream text;
  text << file.rdbuf();
  return std::move(text).str();
}

// A build system would take a part of a file for a finished one.
void write_whole(const std::string& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  if (!file) {
    stop_for_file("write", path, errno);
  }
  file.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  file.close();
  if (!file) {
    const int cause = errno;
    if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored)) {
      std::filesystem::remove(path, ignored);
    }
    stop_for_file("write", path, cause);
  }
}

std::string as_header(const std::string& name, std::span<const std::byte> bytes) {
  constexpr std::size_t bytes_in_line = 24;
  std::string text = fmt::format(
      "/* Written by plugpu compile: a bundle of kernels, for plugpu_module_load. */\n"
      "#pragma once\n\nstatic const unsigned char {}[{}] = {{\n",
      name, bytes.size());
  while (!bytes.empty()) {
    const std::size_t count = std::min(bytes.size(), bytes_in_line);
    const auto* first = reinterpret_cast<const unsigned char*>(bytes.data());
    fmt::format_to(std::back_inserter(text), "{},\n", fmt::join(first, first + count, ","));
    bytes = bytes.subspan(count);
  }
  return text + "};\n";
}

// As Make and Ninja read a path.
std::string escaped_for_make(std::string_view path) {
  std::string text;
  for (const char character : path) {
    if (character == ' ' || character == '#' || character == '$') {
      text += character == '$' ? '$' : '\\';
    }
    text += character;
  }
  return text;
}

std::string as_depfile(const std::string& output, std::span<const std::string> inputs) {
  std::string text = escaped_for_make(output) + ':';
  for (const std::string& input : inputs) {
    text += " \\\n  " + escaped_for_make(input);
  }
  return text + '\n';
}

Bundle build_or_stop(const CompileOptions& options) try {
  return Bundle::build({.text = read_source(options.source),
                        .name = options.source,
                        .options = options.compiler_options,
                        .kernels = options.kernels},
                       options.targets);
} catch (const Error& error) {
  // Not wrapped or indented, so that an editor finds the files and lines in it.
  fmt::print(stderr, "plugpu: {}\n", error.what());
  throw Stop(error.status() == Status::invalid_argument ? ExitCode::usage : ExitCode::failure, "");
}

}  // namespace

void run_compile(const CompileOptions& options) {
  const Bundle bundle = build_or_stop(options);
  std::fputs(bundle.messages.c_str(), stderr);

  std::vector<std::string> inputs = bundle.files;
  inputs.insert(inputs.begin(), options.source);
  for (const std::string& input : inputs) {
    std::error_code absent;
    if (std::filesystem::equivalent(input, options.output, absent) ||
        std::filesystem::equivalent(input, options.depfile, absent)) {
      throw Stop(ExitCode::usage, input + " is a part of the source, and would be overwritten");
    }
  }
  if (!options.depfile.empty()) {
    write_whole(options.depfile, as_depfile(options.output, inputs));
  }
  if (options.array_name.empty()) {
    write_whole(options.output,
                {reinterpret_cast<const char*>(bundle.bytes.data()), bundle.bytes.size()});
  } else {
    write_whole(options.output, as_header(options.array_name, bundle.bytes));
  }
}

}  // namespace plugpu::command

#pragma once

#include <fmt/core.h>

#include <cstddef>
#include <functional>
#include <plugpu/error.hpp>
#include <span>
#include <string>
#include <string_view>

#include "conformance/outcome.hpp"

// A case's assertions. Each message says what the backend did wrong, for its author to read.
namespace plugpu::conformance {

[[noreturn]] void fail(const std::string& message);

template <class... Values>
void expect(bool condition, fmt::format_string<Values...> otherwise, Values&&... values) {
  if (!condition) {
    fail(fmt::format(otherwise, std::forward<Values>(values)...));
  }
}

void expect_same_bytes(std::span<const std::byte> actual, std::span<const std::byte> expected,
                       std::size_t element_size, std::string_view what);

// Compares the bits of two host ranges, and reports where they first differ.
template <class Actual, class Expected>
void expect_same(const Actual& actual, const Expected& expected, std::string_view what) {
  expect_same_bytes(std::as_bytes(std::span(actual)), std::as_bytes(std::span(expected)),
                    sizeof(*std::data(expected)), what);
}

// `action` must throw an Error of that status. Gives its message.
std::string expect_error(Status status, std::string_view what, const std::function<void()>& action);

// For what a plugin may leave out: if `action` is unsupported, skips the case in the plugin's
// words.
void skip_if_unsupported(const std::function<void()>& action);

// Calls `body` with each index below `count`, on as many threads, and throws the first failure.
void on_threads(std::size_t count, const std::function<void(std::size_t)>& body);

}  // namespace plugpu::conformance

#include "conformance/expect.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <exception>
#include <stdexcept>
#include <thread>
#include <vector>

namespace plugpu::conformance {
namespace {

std::string element_text(std::span<const std::byte> element) {
  std::uint32_t value = 0;
  std::memcpy(&value, element.data(), std::min(element.size(), sizeof(value)));
  return fmt::format("0x{:0{}x}", value, 2 * std::min(element.size(), sizeof(value)));
}

}  // namespace

void fail(const std::string& message) {
  throw std::runtime_error(message);
}

void expect_same_bytes(std::span<const std::byte> actual, std::span<const std::byte> expected,
                       std::size_t element_size, std::string_view what) {
  expect(actual.size() == expected.size(), "{}: there are {} bytes, not {}", what, actual.size(),
         expected.size());
  if (actual.empty() || std::memcmp(actual.data(), expected.data(), actual.size()) == 0) {
    return;
  }
  const auto wrong = std::mismatch(actual.begin(), actual.end(), expected.begin()).first;
  const std::size_t index = (wrong - actual.begin()) / element_size;
  const auto element = [&](std::span<const std::byte> bytes) {
    return element_text(bytes.subspan(index * element_size, element_size));
  };
  fail(fmt::format("{}: {} {} of {} is {}, not {}", what, element_size == 1 ? "byte" : "element",
                   index, actual.size() / element_size, element(actual), element(expected)));
}

std::string expect_error(Status status, std::string_view what,
                         const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    expect(error.status() == status, "{} gave {}, not {}: {}", what, to_string(error.status()),
           to_string(status), error.what());
    return error.what();
  }
  fail(fmt::format("{} succeeded, but must give {}", what, to_string(status)));
}

void skip_if_unsupported(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.status() == Status::unsupported) {
      skip(error.what());
    }
    throw;
  }
}

void on_threads(std::size_t count, const std::function<void(std::size_t)>& body) {
  std::vector<std::exception_ptr> failures(count);
  {
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (std::size_t index = 0; index < count; ++index) {
      threads.emplace_back([&, index] {
        try {
          body(index);
        } catch (...) {
          failures[index] = std::current_exception();
        }
      });
    }
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) {
      std::rethrow_exception(failure);
    }
  }
}

}  // namespace plugpu::conformance

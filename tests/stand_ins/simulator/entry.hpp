#pragma once

// Makes a vendor's entry out of a function of the simulator. `Signature` comes from the vendor's
// header, so the compiler checks that the function takes the same arguments.

#include <algorithm>
#include <cstddef>

#include "export.hpp"
#include "simulator/dispatch.hpp"
#include "simulator/settings.hpp"

namespace standin {

template <std::size_t Size>
struct EntryName {
  constexpr EntryName(const char (&name)[Size]) { std::copy_n(name, Size, text); }
  char text[Size]{};
};

// A policy's `before` runs ahead of the function, and its `after` turns the code into the result.
struct PlainPolicy {
  static void before() {}
  static int after(Code code) { return static_cast<int>(code); }
};

template <class Policy, EntryName Name, class Signature, auto Function>
struct Entry;

template <class Policy, EntryName Name, class Result, class... Arguments, auto Function>
struct Entry<Policy, Name, Result (*)(Arguments...), Function> {
  static Result call(Arguments... arguments) {
    return static_cast<Result>(Policy::after(dispatch(Name.text, [&] {
      Policy::before();
      Function(arguments...);
    })));
  }
};

// The signature for an entry whose header we do without.
template <class... Arguments>
auto returning_status(void (*)(Arguments...)) -> int (*)(Arguments...);

}  // namespace standin

#define STANDIN_OFFER(symbol, ...) \
  STANDIN_EXPORT(symbol, standin::is_missing(#symbol) ? nullptr : (__VA_ARGS__))

#define STANDIN_OFFER_HEADERLESS(Policy, symbol, function)                                      \
  STANDIN_OFFER(symbol,                                                                         \
                &standin::Entry<Policy, #symbol, decltype(standin::returning_status(function)), \
                                function>::call)

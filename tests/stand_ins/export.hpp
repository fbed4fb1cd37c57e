#pragma once

namespace standin {
using AnyFunction = void (*)();
}

// Exports `symbol` as an indirect function, whose address is the rest of the arguments, evaluated
// when dlsym asks for it. That lets one binary play a library that lacks the symbol: give null.
#define STANDIN_EXPORT(symbol, ...)                                                       \
  extern "C" __attribute__((visibility("hidden"))) standin::AnyFunction find_##symbol() { \
    return reinterpret_cast<standin::AnyFunction>(__VA_ARGS__);                           \
  }                                                                                       \
  extern "C" __attribute__((visibility("default"),                                        \
                            ifunc("find_" #symbol))) void export_##symbol() __asm__(#symbol)

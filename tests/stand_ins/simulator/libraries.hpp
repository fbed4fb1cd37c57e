#pragma once

// Just enough of the math libraries to show where a handle's work lands: handles, and a generator
// whose numbers are not the vendor's. gemm.hpp has the products.

#include "simulator/machine.hpp"

namespace standin {

struct LibraryPolicy {
  static void before() {}
  static int after(Code code);
};

const char* library_error_text(int status);

void library_version_part(int part, int* value);
void library_version(std::size_t* major, std::size_t* minor, std::size_t* patch);

LibraryHandle& on_own_device(void* handle);

void create_handle(Library library, void** handle);

template <Library Kind>
void handle_create(void** handle) {
  create_handle(Kind, handle);
}

void handle_destroy(void* handle);
void handle_set_stream(void* handle, void* stream);
void handle_set_pointer_mode(void* handle, int mode);
void handle_set_other_mode(void* handle, int mode);

void generator_create(void** handle, int type);
void generator_set_seed(void* handle, unsigned long long seed);
void generator_set_offset(void* handle, unsigned long long offset);
void generator_bits(void* handle, unsigned* values, std::size_t count);

}  // namespace standin

#define STANDIN_OFFER_LIBRARY(symbol, function) \
  STANDIN_OFFER_HEADERLESS(standin::LibraryPolicy, symbol, standin::function)

// For an entry that only some releases have.
#define STANDIN_OFFER_LIBRARY_IF(symbol, condition, Policy, function)                       \
  STANDIN_OFFER(                                                                            \
      symbol,                                                                               \
      !(condition)                                                                          \
          ? nullptr                                                                         \
          : &standin::Entry<Policy, #symbol, decltype(standin::returning_status(function)), \
                            function>::call)

#define STANDIN_OFFER_GENERATOR(prefix)                                            \
  STANDIN_OFFER_LIBRARY(prefix##CreateGenerator, generator_create);                \
  STANDIN_OFFER_LIBRARY(prefix##DestroyGenerator, handle_destroy);                 \
  STANDIN_OFFER_LIBRARY(prefix##SetStream, handle_set_stream);                     \
  STANDIN_OFFER_LIBRARY(prefix##SetPseudoRandomGeneratorSeed, generator_set_seed); \
  STANDIN_OFFER_LIBRARY(prefix##SetGeneratorOffset, generator_set_offset);         \
  STANDIN_OFFER_LIBRARY(prefix##Generate, generator_bits)

#pragma once

// NVRTC and hiprtc, which pass the source through. Its one possible mistake is an #error line.

#include <cstddef>

#include "simulator/code.hpp"

namespace standin {

struct CompilerPolicy {
  static void before() {}
  static int after(Code code);
};

const char* compiler_error_text(int result);

void compiler_version(int* major, int* minor);
void program_create(void** program, const char* source, const char* name, int header_count,
                    const char* const* headers, const char* const* header_names);
void program_destroy(void** program);
void program_add_kernel(void* program, const char* name);
void program_kernel_symbol(void* program, const char* name, const char** symbol);
void program_compile(void* program, int option_count, const char* const* options);
void program_log_size(void* program, std::size_t* size);
void program_log(void* program, char* log);
void program_code_size(void* program, std::size_t* size);
void program_code(void* program, char* code);

}  // namespace standin

#define STANDIN_OFFER_COMPILER(prefix, Code)                                                      \
  STANDIN_OFFER(prefix##GetErrorString, &standin::compiler_error_text);                           \
  STANDIN_OFFER_HEADERLESS(standin::CompilerPolicy, prefix##Version, standin::compiler_version);  \
  STANDIN_OFFER_HEADERLESS(standin::CompilerPolicy, prefix##CreateProgram,                        \
                           standin::program_create);                                              \
  STANDIN_OFFER_HEADERLESS(standin::CompilerPolicy, prefix##DestroyProgram,                       \
                           standin::program_destroy);                                             \
  STANDIN_OFFER_HEADERLESS(standin::CompilerPolicy, prefix##AddNameExpression,                    \
                           standin::program_add_kernel);                                          \
  STANDIN_OFFER_HEADERLESS(standin::CompilerPolicy, prefix##GetLoweredName,                       \
                           standin::program_kernel_symbol);                                       \
  STANDIN_OFFER_HEADERLESS(standin::CompilerPolicy, prefix##CompileProgram,                       \
                           standin::program_compile);                                             \
  STANDIN_OFFER_HEADERLESS(standin::CompilerPolicy, prefix##GetProgramLogSize,                    \
                           standin::program_log_size);                                            \
  STANDIN_OFFER_HEADERLESS(standin::CompilerPolicy, prefix##GetProgramLog, standin::program_log); \
  STANDIN_OFFER_HEADERLESS(standin::CompilerPolicy, prefix##Get##Code##Size,                      \
                           standin::program_code_size);                                           \
  STANDIN_OFFER_HEADERLESS(standin::CompilerPolicy, prefix##Get##Code, standin::program_code)

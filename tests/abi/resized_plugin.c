/* The minimal plugin as another version of the ABI would have it: PLUGPU_RESIZED_AGE is "older",
 * "newer" or "next_major". */
#define _DEFAULT_SOURCE

#define plugpu_plugin_entry minimal_entry /* NOLINT(readability-identifier-naming) */
#include "minimal.c"                      /* NOLINT(bugprone-suspicious-include) */
#undef plugpu_plugin_entry

#include <plugpu/abi/ext/fill.h>
#include <plugpu/abi/ext/interop.h>
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

enum { APPENDED_BYTES = 64, JUNK = 0xA5 };

static const void* interop_table;
static const void* fill_table;

/* A copy of a table with another size. Junk follows the known fields, and a fault follows its end.
 */
static const void* resized(const void* table, size_t known_size, size_t size) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);
  char* pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || mprotect(pages + page, page, PROT_NONE) != 0) {
    abort();
  }
  char* first = pages + page - size;
  const uint32_t struct_size = (uint32_t)size;
  memset(first, JUNK, size);
  memcpy(first, table, size < known_size ? size : known_size);
  memcpy(first, &struct_size, sizeof struct_size);
  return first;
}

/* NOLINTBEGIN(misc-unused-parameters) */
static plugpu_status check_stream(plugpu_instance* self, int32_t device,
                                  plugpu_native_stream* stream, int32_t* priority,
                                  plugpu_error* error) {
  *priority = 0;
  return PLUGPU_OK;
}

static plugpu_status fill(plugpu_instance* self, int32_t device, plugpu_native_stream stream,
                          void* memory, uint64_t count, const void* pattern, uint32_t pattern_size,
                          plugpu_error* error) {
  for (char* next = memory; count > 0; --count, next += pattern_size) {
    memcpy(next, pattern, pattern_size);
  }
  return PLUGPU_OK;
}

static const void* extension(plugpu_instance* self, const char* name) {
  if (strcmp(name, PLUGPU_EXT_INTEROP) == 0) {
    return interop_table;
  }
  return strcmp(name, PLUGPU_EXT_FILL) == 0 ? fill_table : NULL;
}

/* NOLINTEND(misc-unused-parameters) */

__attribute__((visibility("default"))) plugpu_status plugpu_plugin_entry(
    const plugpu_host* host, const plugpu_plugin** table, plugpu_error* error) {
  const char* age = host->setting("resized_age");
  plugpu_plugin base = minimal;
  base.name = "resized";
  base.extension = extension;
  core = host;
  if (age == NULL) {
    return fail(error, PLUGPU_INIT_FAILED, "PLUGPU_RESIZED_AGE is not set");
  }
  if (strcmp(age, "older") == 0) {
    const plugpu_ext_interop interop = {.check_stream = check_stream};
    interop_table = resized(&interop, sizeof interop, offsetof(plugpu_ext_interop, native_context));
    *table = resized(&base, sizeof base, offsetof(plugpu_plugin, seed));
  } else {
    const plugpu_ext_fill filling = {.fill = fill};
    fill_table = resized(&filling, sizeof filling, sizeof filling + APPENDED_BYTES);
    base.abi_major = strcmp(age, "next_major") == 0 ? PLUGPU_ABI_MAJOR + 1 : PLUGPU_ABI_MAJOR;
    base.abi_minor = UINT16_MAX;
    base.flags |= UINT64_C(1) << 63;
    *table = resized(&base, sizeof base, sizeof base + APPENDED_BYTES);
  }
  return PLUGPU_OK;
}

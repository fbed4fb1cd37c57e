/* Gets the CPU device and exits. Fails if that opened a vendor's library. */
#define _GNU_SOURCE
#include <link.h>
#include <plugpu/plugpu.h>
#include <stdio.h>
#include <string.h>

static int is_vendor_library(struct dl_phdr_info* library, size_t size, void* unused) {
  static const char* const prefixes[] = {"/libcu",  "/libnv",     "/libamd",     "/libhip",
                                         "/libhsa", "/libMIOpen", "/libopenblas"};
  const char* name = strrchr(library->dlpi_name, '/');
  (void)size;
  (void)unused;
  for (size_t i = 0; name != NULL && i < sizeof(prefixes) / sizeof(*prefixes); ++i) {
    if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0) {
      fprintf(stderr, "getting the CPU device opened %s\n", library->dlpi_name);
      return 1;
    }
  }
  return 0;
}

int main(void) {
  plugpu_device device = NULL;
  if (plugpu_device_parse("cpu:0", &device) != PLUGPU_OK) {
    fprintf(stderr, "%s\n", plugpu_last_error()->message);
    return 1;
  }
  return dl_iterate_phdr(is_vendor_library, NULL);
}

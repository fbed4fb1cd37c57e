/* The acme backend's own extension, which its vendor would ship to hosts. */
#ifndef ACME_H
#define ACME_H

#include <plugpu/abi/types.h>

/* NOLINTBEGIN(readability-identifier-naming): it is C. */
#define ACME_EXT_METER "acme.meter/1"

typedef struct acme_ext_meter {
  uint32_t struct_size;
  uint32_t reserved;
  plugpu_status (*bytes_copied)(plugpu_instance*, uint64_t* bytes, plugpu_error* error);
} acme_ext_meter;
/* NOLINTEND(readability-identifier-naming) */

#endif

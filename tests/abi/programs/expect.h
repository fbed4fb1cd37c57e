#ifndef PLUGPU_TESTS_EXPECT_H
#define PLUGPU_TESTS_EXPECT_H

#include <plugpu/plugpu.h>

#include <stdio.h>
#include <stdlib.h>

static inline void expect(int condition, const char* what) {
  if (!condition) {
    fprintf(stderr, "%s\n", what);
    exit(1);
  }
}

static inline void must(plugpu_status status) {
  expect(status == PLUGPU_OK, plugpu_last_error()->message);
}

#endif

/* Prints the version of the headers, and then that of the library. */

#include <plugpu/plugpu.h>
#include <stdio.h>

int main(void) {
  printf("%d.%d.%d %s\n", PLUGPU_VERSION_MAJOR, PLUGPU_VERSION_MINOR, PLUGPU_VERSION_PATCH,
         plugpu_version_string());
  return plugpu_version() == PLUGPU_VERSION ? 0 : 1;
}

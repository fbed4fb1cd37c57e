#include <plugpu/c/version.h>

#define PLUGPU_TEXT(number) #number
#define PLUGPU_DOTTED(major, minor, patch) \
  PLUGPU_TEXT(major) "." PLUGPU_TEXT(minor) "." PLUGPU_TEXT(patch)

int32_t plugpu_version(void) {
  return PLUGPU_VERSION;
}

const char* plugpu_version_string(void) {
  return PLUGPU_DOTTED(PLUGPU_VERSION_MAJOR, PLUGPU_VERSION_MINOR, PLUGPU_VERSION_PATCH);
}

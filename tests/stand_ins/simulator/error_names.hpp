#pragma once

namespace standin {

struct ErrorName {
  int code;
  const char* cuda;
  const char* hip;
  const char* text;
};

// An unknown code gives the entry for an unknown error.
const ErrorName& error_name(int code);

}  // namespace standin

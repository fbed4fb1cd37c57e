#pragma once

namespace standin {

// CUDA's driver API and HIP give these the same numbers.
enum class Code : int {
  ok = 0,
  invalid_value = 1,
  out_of_memory = 2,
  not_initialized = 3,
  invalid_configuration = 9,
  no_device = 100,
  invalid_device = 101,
  invalid_image = 200,
  invalid_context = 201,
  peer_unsupported = 217,
  invalid_handle = 400,
  illegal_state = 401,
  not_found = 500,
  not_ready = 600,
  illegal_address = 700,
  peer_already_enabled = 704,
  context_destroyed = 709,
  already_registered = 712,
  not_registered = 713,
  launch_failed = 719,
  not_permitted = 800,
  not_supported = 801,
  capture_unsupported = 900,
  capture_invalidated = 901,
  capture_unmatched = 903,
  capture_unjoined = 904,
  capture_isolation = 905,
  capture_implicit = 906,
  captured_event = 907,
  capture_wrong_thread = 908,
  graph_update_failed = 910,
  unknown = 999,
};

// Ends the entry that is running, which then returns `code`.
struct Refusal {
  Code code;
  const char* broken_rule = nullptr;  // Set if no correct program gets this answer.
};

inline void require(bool condition, Code code, const char* broken_rule = nullptr) {
  if (!condition) {
    throw Refusal{code, broken_rule};
  }
}

}  // namespace standin

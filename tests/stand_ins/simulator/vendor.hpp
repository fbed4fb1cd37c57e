#pragma once

// What each front supplies to the simulator that it links.

#include <cstdint>

namespace standin {

struct Context;

struct Vendor {
  const char* variable_prefix;
  const char* device_name;
  int least_priority;  // Less is more urgent.
  int greatest_priority;
  int version;       // As the vendor encodes it, unless a variable says otherwise.
  std::uint8_t tag;  // Keeps handles, UUIDs and PCI addresses apart from the other vendor's.
};

const Vendor& vendor();

// The context that is current on this thread. Refuses if there is none.
Context& current_context();

// The same for a vendor library, which makes a context if it finds none.
Context& library_context();

}  // namespace standin

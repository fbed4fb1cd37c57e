#pragma once

#include "transfer/queued_copy.hpp"

namespace plugpu::core {

// Copies between the stream's device and pageable host memory, which is free to use again
// afterwards. Checks nothing and declares no use.
//
// A driver moves such memory through its pinned buffers on one thread, at a fraction of the link's
// speed. For a large copy this does the same on several.
void copy_pageable(Stream& stream, Place destination, Place source, std::size_t size);

// The same for rows. Those with gaps are packed into pinned memory on the way, whatever their size.
void copy_pageable(Stream& stream, const Region& destination, const Region& source);

// Within the host, at once. A large copy is shared among threads.
void copy_on_threads(const Region& destination, const Region& source);

}  // namespace plugpu::core

#pragma once

#include <map>
#include <memory>
#include <thread>

#include "runtime/capture_order.hpp"
#include "runtime/graph_resource.hpp"
#include "runtime/stream_set.hpp"

// The books of our captures, which capture.cpp and capture_forks.cpp share.
namespace plugpu::core {

struct CapturedEvent;

struct OwnCapture {
  GraphResources resources;
  std::thread::id thread = std::this_thread::get_id();
  std::shared_ptr<Stream> origin;
  // The streams that it has forked to. It has a handle of each that is not the program's own, since
  // a fork is often destroyed before the capture ends.
  Streams forks;
  CaptureOrder order;
  std::map<std::uint64_t, std::shared_ptr<const CapturedEvent>> events;  // By serial.
};

// A stream is listed from the start of begin_capture(), and points here once it is idle.
struct OwnCaptures {
  Lock lock;
  std::map<const Stream*, OwnCapture> by_stream;
  // Those whose streams still point to them, so that the child of a fork finds them too.
  std::multimap<const Stream*, OwnCapture> ending;
  std::multimap<const Stream*, OwnCapture> abandoned;  // Of the threads that a fork left behind.
  std::uint64_t last_serial = 0;
};

}  // namespace plugpu::core

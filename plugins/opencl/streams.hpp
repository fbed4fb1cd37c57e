// The streams of one device.
#pragma once

#include <plugpu/abi/types.h>

#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "stream.hpp"

namespace plugpu::opencl {

class Streams {
 public:
  explicit Streams(Device& device) : device_(device) {}

  static Streams& of(Device& device);

  // Null if the device has never had a stream.
  static Streams* find(const Device& device);

  Stream& default_stream();

  // Each of these is undone by one release(). Adopting the default stream's queue gives null.
  Stream& create();
  Stream* adopt(cl_command_queue queue);
  void release(Stream& stream);

  // With those that were released and still have work.
  std::vector<std::shared_ptr<Stream>> all();

  void synchronize();

 private:
  struct Held {
    std::shared_ptr<Stream> stream;
    std::size_t holders = 0;
  };

  Stream& hold(QueueRef queue);
  void drop_finished();

  Device& device_;
  sdk::Once<Stream*> default_;
  std::mutex mutex_;
  std::unordered_map<cl_command_queue, Held> held_;
  // A driver may block in releasing a queue that has work.
  std::vector<std::shared_ptr<Stream>> closed_;
  std::size_t closed_and_busy_ = 0;  // When they were last looked at.
};

// The stream that the core means.
Stream& stream_of(std::int32_t device, plugpu_native_stream stream);

}  // namespace plugpu::opencl

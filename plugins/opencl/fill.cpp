#include "fill.hpp"

#include <algorithm>
#include <string>

#include "built_in.hpp"
#include "memory.hpp"

namespace plugpu::opencl {
namespace {

constexpr unsigned char fill_text[] = {
#include "fill_text.inc"
    0};

constexpr std::size_t fill_turns = 4;

// NVIDIA's command takes its offset and its count as an int. Past that it stops short or faults.
constexpr std::size_t reach_of_fill_command = std::size_t{1} << 30;

struct FillKernel : BuiltIn {
  explicit FillKernel(Device& device)
      : BuiltIn(device, "plugpu_fill", reinterpret_cast<const char*>(fill_text),
                "#define TURNS " + std::to_string(fill_turns) + '\n') {}
};

constinit PerDevice<FillKernel> fill_kernels;

void fill_by_kernel(Stream& stream, Location place, std::size_t size, const cl_uchar16& pattern) {
  // So that no launch has 2^31 threads.
  constexpr std::size_t largest_part = std::size_t{1} << 36;
  FillKernel& kernel = fill_kernels[stream.device()];
  if (!kernel) {
    throw sdk::Error(PLUGPU_UNSUPPORTED, "the device has no kernel for a fill this far");
  }
  const std::size_t in_group = kernel.group_size() * fill_turns * sizeof pattern;
  for (std::size_t done = 0; done < size; done += largest_part) {
    const cl_ulong start = place.offset + done;
    const cl_ulong length = std::min(largest_part, size - done);
    const std::size_t groups = (start % sizeof pattern + length + in_group - 1) / in_group;
    kernel.launch(stream, groups, place.buffer(), start, start + length, pattern);
  }
}

}  // namespace

void fill_memory(Stream& stream, void* memory, std::size_t count,
                 std::span<const std::byte> pattern) {
  cl_uchar16 repeated{};
  for (std::size_t index = 0; index < sizeof repeated; ++index) {
    repeated.s[index] = std::to_integer<cl_uchar>(pattern[index & (pattern.size() - 1)]);
  }
  const Location place = Memory::of(stream.device()).locate(memory);
  const std::size_t size = count * pattern.size();
  if (place.offset + size > reach_of_fill_command) {
    fill_by_kernel(stream, place, size, repeated);
  } else {
    stream.enqueue("clEnqueueFillBuffer", cl.EnqueueFillBuffer, place.buffer(), &repeated,
                   pattern.size(), place.offset, size);
  }
}

}  // namespace plugpu::opencl

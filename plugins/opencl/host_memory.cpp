#include "host_memory.hpp"

#include <unistd.h>

#include <mutex>
#include <unordered_map>
#include <utility>

#include "allocation.hpp"

namespace plugpu::opencl {
namespace {

// For CL_MEM_ALLOC_HOST_PTR, NVIDIA sets as much device memory aside. Its cl_nv_create_buffer
// extension, which Khronos's headers lack, takes none.
BufferRef make_host_buffer(Device& device, std::size_t size) {
  using CreateBufferNv =
      cl_mem (*)(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*, cl_int*);
  constexpr cl_bitfield location_host = 1;
  constexpr const char* name = "clCreateBufferNV";
  void* create = device.facts().is_nvidia()
                     ? cl.GetExtensionFunctionAddressForPlatform(device.facts().platform, name)
                     : nullptr;
  if (create == nullptr) {
    return device.make_buffer(size, CL_MEM_ALLOC_HOST_PTR);
  }
  device.check_not_lost();
  return BufferRef::make(name, reinterpret_cast<CreateBufferNv>(create), device.context(),
                         cl_mem_flags{CL_MEM_READ_WRITE}, location_host, size, nullptr);
}

class MappedBuffer {
 public:
  MappedBuffer(Device& device, std::size_t size)
      : queue_(device.own_queue()), buffer_(make_host_buffer(device, size)) {
    cl_int result = CL_SUCCESS;
    memory_ = cl.EnqueueMapBuffer(queue_, buffer_.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                  size, 0, nullptr, nullptr, &result);
    if (result != CL_SUCCESS) {
      fail(result, "the driver cannot map that much host memory", PLUGPU_UNSUPPORTED);
    }
  }

  ~MappedBuffer() {
    cl_event unmapped = nullptr;
    if (cl.EnqueueUnmapMemObject(queue_, buffer_.get(), memory_, 0, nullptr, &unmapped) ==
        CL_SUCCESS) {
      cl.WaitForEvents(1, &unmapped);
      cl.ReleaseEvent(unmapped);
    }
  }

  MappedBuffer(const MappedBuffer&) = delete;
  MappedBuffer& operator=(const MappedBuffer&) = delete;

  [[nodiscard]] std::byte* memory() const noexcept { return static_cast<std::byte*>(memory_); }

 private:
  cl_command_queue queue_;
  BufferRef buffer_;
  void* memory_;
};

struct MappedBuffers {
  using ByAddress = std::unordered_map<void*, std::unique_ptr<MappedBuffer>>;

  explicit MappedBuffers(Device& /*device*/) {}

  std::mutex mutex;
  ByAddress by_address;
};

constinit PerDevice<MappedBuffers> mapped_buffers;

}  // namespace

void* allocate_host_memory(Device& device, std::size_t size) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  if (device.facts().info.kind == PLUGPU_DEVICE_KIND_CPU) {
    throw sdk::Error(PLUGPU_UNSUPPORTED, "a CPU copies any memory as fast");
  }
  if (size > device.facts().info.max_allocation - page) {
    throw sdk::Error(PLUGPU_UNSUPPORTED, "it is more than one buffer can hold");
  }
  auto buffer = std::make_unique<MappedBuffer>(device, size + page);
  void* memory = align_up(buffer->memory(), page);
  MappedBuffers& all = mapped_buffers[device];
  const std::lock_guard lock(all.mutex);
  all.by_address.emplace(memory, std::move(buffer));
  return memory;
}

void free_host_memory(Device& device, void* memory) {
  MappedBuffers& all = mapped_buffers[device];
  MappedBuffers::ByAddress::node_type freed;  // After the lock, since it blocks.
  const std::lock_guard lock(all.mutex);
  freed = all.by_address.extract(memory);
}

}  // namespace plugpu::opencl

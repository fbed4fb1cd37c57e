#include "kernel.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <plugpu/sdk/record.hpp>
#include <utility>

#include "memory.hpp"
#include "query.hpp"

namespace plugpu::opencl {
namespace {

KernelRef make_kernel(cl_program program, const std::string& name) {
  cl_int result = CL_SUCCESS;
  KernelRef kernel(cl.CreateKernel(program, name.c_str(), &result));
  if (result == CL_INVALID_KERNEL_NAME) {
    fail(result, "the module has no kernel \"" + name + '"', PLUGPU_INVALID_ARGUMENT);
  }
  check(result, "clCreateKernel");
  return kernel;
}

template <typename Value>
Value kernel_fact(const Device& device, const KernelRef& kernel, cl_kernel_work_group_info key) {
  return query<Value>(cl.GetKernelWorkGroupInfo, kernel.get(), device.facts().id, key)
      .value_or(Value{});
}

}  // namespace

Kernel::Kernel(Device& device, cl_program program, std::string name, const TypeSizes& sizes)
    : device_(device),
      program_(program),
      name_(std::move(name)),
      kernel_(make_kernel(program, name_)),
      static_local_memory_(kernel_fact<cl_ulong>(device, kernel_, CL_KERNEL_LOCAL_MEM_SIZE)) {
  const auto count = query<cl_uint>(cl.GetKernelInfo, kernel_.get(), CL_KERNEL_NUM_ARGS);
  for (cl_uint index = 0; index < count.value_or(0); ++index) {
    parameters_.push_back(describe(index));
    const auto measured = sizes.find(type_of_parameter(kernel_.get(), index));
    sizes_.push_back(measured != sizes.end() ? measured->second : 0);
  }
  if (std::ranges::count(parameters_, Parameter::local) > 1) {
    throw sdk::Error(PLUGPU_UNSUPPORTED,
                     name_ +
                         " has several __local parameters, and a launch gives one size. "
                         "Take one, and divide it in the kernel");
  }
}

Kernel::Parameter Kernel::describe(cl_uint index) const {
  const auto ask = [&](cl_kernel_arg_info key) {
    return query<cl_uint>(cl.GetKernelArgInfo, kernel_.get(), index, key);
  };
  const auto space = ask(CL_KERNEL_ARG_ADDRESS_QUALIFIER);
  if (!space) {
    return Parameter::unknown;
  }
  if (*space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
    return Parameter::local;
  }
  // An image is the program's own cl_mem, which it passes as a value.
  const bool is_image = ask(CL_KERNEL_ARG_ACCESS_QUALIFIER).value_or(CL_KERNEL_ARG_ACCESS_NONE) !=
                        CL_KERNEL_ARG_ACCESS_NONE;
  return *space == CL_KERNEL_ARG_ADDRESS_PRIVATE || is_image ? Parameter::value : Parameter::memory;
}

plugpu_kernel_info Kernel::info() const {
  const auto required =
      kernel_fact<std::array<std::size_t, 3>>(device_, kernel_, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  const std::size_t local_memory = device_.facts().info.max_shared_memory_per_block;
  auto info = sdk::make_record<plugpu_kernel_info>();
  info.max_threads_per_block = static_cast<std::uint32_t>(
      required[0] != 0 ? required[0] * required[1] * required[2]
                       : kernel_fact<std::size_t>(device_, kernel_, CL_KERNEL_WORK_GROUP_SIZE));
  info.local_memory = static_cast<std::uint32_t>(
      kernel_fact<cl_ulong>(device_, kernel_, CL_KERNEL_PRIVATE_MEM_SIZE));
  info.static_shared_memory = static_cast<std::uint32_t>(static_local_memory_);
  info.max_dynamic_shared_memory =
      static_cast<std::uint32_t>(local_memory - std::min(local_memory, static_local_memory_));
  info.native = kernel_.get();
  info.native_module = program_;
  return info;
}

void Kernel::launch(Stream& stream, const plugpu_launch_shape& shape,
                    std::span<const plugpu_kernel_argument> arguments) {
  check_shape(shape);
  const std::optional<cl_uint> local = local_parameter(shape, arguments.size());
  if (const std::size_t wanted = parameters_.size() - (local ? 1 : 0); arguments.size() != wanted) {
    throw sdk::Error(PLUGPU_INVALID_ARGUMENT, name_ + " takes " + std::to_string(wanted) +
                                                  " arguments" +
                                                  (local ? " besides its __local memory" : "") +
                                                  ", not " + std::to_string(arguments.size()));
  }
  const std::array<std::size_t, 3> block{shape.block_x, shape.block_y, shape.block_z};
  const std::array<std::size_t, 3> threads{block[0] * shape.grid_x, block[1] * shape.grid_y,
                                           block[2] * shape.grid_z};
  const auto dimensions = static_cast<cl_uint>(threads[2] > 1 ? 3 : 1 + (threads[1] > 1 ? 1 : 0));

  std::vector<BufferRef>
      sub_buffers;  // A kernel does not retain its arguments, but a command does.
  const std::lock_guard lock(mutex_);
  auto argument = arguments.begin();
  for (cl_uint index = 0; index < parameters_.size(); ++index) {
    if (index == local) {
      set_value(index, std::max<std::size_t>(shape.shared_memory, 1), nullptr);
      continue;
    }
    const bool is_memory = parameters_[index] == Parameter::unknown
                               ? argument->flags == PLUGPU_ARGUMENT_MEMORY
                               : parameters_[index] == Parameter::memory;
    if (!is_memory) {
      if (sizes_[index] != 0 && sizes_[index] != argument->size) {
        refuse_argument(index, "has " + std::to_string(sizes_[index]) + " bytes, but got " +
                                   std::to_string(argument->size));
      }
      set_value(index, argument->size, argument->value);
    } else if (BufferRef sub_buffer = set_memory(index, *argument)) {
      sub_buffers.push_back(std::move(sub_buffer));
    }
    ++argument;
  }
  stream.enqueue("clEnqueueNDRangeKernel", cl.EnqueueNDRangeKernel, kernel_.get(), dimensions,
                 nullptr, threads.data(), block.data());
  launches_.note(stream);
}

// The one that gets the launch's dynamic shared memory. If the driver does not say, it is the last.
std::optional<cl_uint> Kernel::local_parameter(const plugpu_launch_shape& shape,
                                               std::size_t argument_count) const {
  const auto found = std::ranges::find(parameters_, Parameter::local);
  if (found != parameters_.end()) {
    return static_cast<cl_uint>(found - parameters_.begin());
  }
  if (shape.shared_memory != 0 && parameters_.size() == argument_count + 1 &&
      parameters_.back() == Parameter::unknown) {
    return static_cast<cl_uint>(argument_count);
  }
  return std::nullopt;
}

// What some drivers would not refuse, but get wrong.
void Kernel::check_shape(const plugpu_launch_shape& shape) const {
  using Count = std::uint64_t;
  if (std::max({Count{shape.grid_x} * shape.block_x, Count{shape.grid_y} * shape.block_y,
                Count{shape.grid_z} * shape.block_z,
                Count{shape.grid_x} * shape.grid_y * shape.grid_z}) > UINT32_MAX) {
    throw sdk::Error(PLUGPU_INVALID_ARGUMENT,
                     "the blocks of a grid, and its threads in each dimension, must be fewer than "
                     "2^32. Let each thread do more");
  }
  const Count wanted = static_local_memory_ + shape.shared_memory;
  if (const Count most = device_.facts().info.max_shared_memory_per_block; wanted > most) {
    throw sdk::Error(PLUGPU_INVALID_ARGUMENT, name_ + " would take " + std::to_string(wanted) +
                                                  " bytes of __local memory, and the device has " +
                                                  std::to_string(most));
  }
}

void Kernel::set_value(cl_uint index, std::size_t size, const void* value) {
  if (const cl_int result = cl.SetKernelArg(kernel_.get(), index, size, value);
      result != CL_SUCCESS) {
    refuse_argument(index, "does not take this value of " + std::to_string(size) + " bytes (" +
                               result_text(result) + ")");
  }
}

BufferRef Kernel::set_memory(cl_uint index, const plugpu_kernel_argument& argument) {
  const void* address = nullptr;
  if (argument.size != sizeof address) {
    refuse_argument(index, "is a pointer, but got " + std::to_string(argument.size) + " bytes");
  }
  std::memcpy(&address, argument.value, sizeof address);
  if (address == nullptr) {
    set_value(index, sizeof(cl_mem), nullptr);
    return {};
  }
  const std::optional<Location> place = Memory::of(device_).find(address);
  if (!place) {
    refuse_argument(index,
                    "got an address that is not in the device's memory. An OpenCL kernel "
                    "cannot use host memory, pinned or not: copy it over first");
  }
  if (place->allocation->is_svm()) {
    check(cl.SetKernelArgSVMPointer(kernel_.get(), index, address), "clSetKernelArgSVMPointer");
    return {};
  }
  if (!place->allocation->can_begin_at(place->offset)) {
    refuse_argument(index, "got a view that is not aligned to " +
                               std::to_string(device_.facts().info.alignment) +
                               " bytes, as it must be without SVM. Pass the buffer and an offset");
  }
  BufferRef sub_buffer =
      place->offset != 0 ? place->allocation->buffer_from(place->offset) : BufferRef();
  cl_mem buffer = sub_buffer ? sub_buffer.get() : place->buffer();
  set_value(index, sizeof(cl_mem), &buffer);
  return sub_buffer;
}

void Kernel::refuse_argument(cl_uint index, const std::string& reason) const {
  throw sdk::Error(PLUGPU_INVALID_ARGUMENT,
                   "parameter " + std::to_string(index) + " of " + name_ + ' ' + reason);
}

}  // namespace plugpu::opencl

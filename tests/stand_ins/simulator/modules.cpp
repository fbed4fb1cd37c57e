#include "simulator/modules.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "simulator/capture.hpp"
#include "simulator/devices.hpp"
#include "simulator/emulations.hpp"
#include "simulator/engine.hpp"
#include "simulator/streams.hpp"

namespace standin {
namespace {

constexpr std::array<std::string_view, 3> binary_marks{"\177ELF", "\x50\xed\x55\xba",
                                                       "__CLANG_OFFLOAD_BUNDLE__"};

// The offset of each parameter, and then the size of them all.
std::vector<std::size_t> parameter_offsets(const Emulation& emulation) {
  std::vector<std::size_t> offsets;
  std::size_t end = 0;
  for (const std::size_t size : emulation.parameter_sizes) {
    const std::size_t alignment = std::min(size, sizeof(void*));
    offsets.push_back((end + alignment - 1) / alignment * alignment);
    end = offsets.back() + size;
  }
  offsets.push_back(end);
  return offsets;
}

void require_current(const Context& context) {
  require(&context == &usable(current_context()), Code::invalid_handle,
          "the module is not of the current context");
}

void wait_to_change_code(Context& context) {
  require_current(context);
  await(context);
  usable(context);
}

// Only a plain number on the line of the kernel's name counts.
int launch_bounds(std::string_view text, std::string_view name) {
  constexpr std::string_view mark = "__launch_bounds__(";
  std::string_view line = text.substr(0, text.find(name));
  line.remove_prefix(line.rfind('\n') + 1);
  int most_threads = max_threads_per_block;
  if (const std::size_t found = line.find(mark); found != std::string_view::npos) {
    std::from_chars(line.data() + found + mark.size(), line.data() + line.size(), most_threads);
  }
  return most_threads;
}

void check_threads_along_axis(std::uint64_t blocks, std::uint64_t threads) {
  if (blocks * threads > UINT32_MAX) {
    require(rules().large_grid != Rules::LargeGrid::refused, Code::invalid_configuration);
    if (rules().large_grid == Rules::LargeGrid::truncated) {
      note_misuse("a launch", "the grid is cut down to 32 bits, with no error");
    }
  }
}

}  // namespace

void module_load(Out<void*> module, const void* image) {
  auto made = std::make_shared<Module>();
  made->context = &current_context();
  const std::string_view text = static_cast<const char*>(image);
  if (std::none_of(binary_marks.begin(), binary_marks.end(),
                   [&](std::string_view mark) { return text.starts_with(mark); })) {
    const bool is_ptx = text.find(".target") != std::string_view::npos;
    require(is_ptx || text.starts_with(compiled_mark), Code::invalid_image);
    made->text = text;
  }
  refuse_unsafe_call();
  wait_to_change_code(*made->context);
  module.set(machine().modules.add(made));
}

void module_unload(void* module) {
  refuse_unsafe_call();
  Context& context = *machine().modules.at(module)->context;
  require_current(context);
  if (rules().releasing_waits_for_device) {
    wait_to_change_code(context);
  }
  const std::shared_ptr<Module> taken = machine().modules.take(module);
  taken->loaded = false;
  for (const auto& [emulation, function] : taken->functions) {
    machine().functions.take(function);
  }
}

void module_function(Out<void*> function, void* module, const char* name) {
  const std::shared_ptr<Module> found = machine().modules.at(module);
  usable(*found->context);
  const Emulation* emulation = find_emulation(name);
  const bool in_text = found->text.find(name) != std::string::npos;
  require(in_text || (found->text.empty() && emulation != nullptr), Code::not_found);
  require(emulation != nullptr, Code::not_supported);
  void*& handle = found->functions[emulation];
  if (handle == nullptr) {
    handle = machine().functions.add(
        std::make_shared<Function>(Function{.module = found,
                                            .emulation = emulation,
                                            .most_threads = launch_bounds(found->text, name)}));
  }
  function.set(handle);
}

// Simulated code has none.
void module_variable(Out<void*> /*address*/, Out<std::size_t> /*size*/, void* module,
                     const char* /*name*/) {
  require_current(*machine().modules.at(module)->context);
  throw Refusal{Code::not_found};
}

void function_occupancy(Out<int> blocks, void* function, int threads, std::size_t shared_memory) {
  require_current(*machine().functions.at(function)->module->context);
  require(threads > 0, Code::invalid_value);
  blocks.set(static_cast<int>(
      std::min<std::size_t>(max_threads_per_block / threads,
                            max_shared_memory / std::max<std::size_t>(shared_memory, 1))));
}

void function_load(void* function) {
  const std::shared_ptr<Function> found = machine().functions.at(function);
  if (!std::exchange(found->loaded, true)) {
    wait_to_change_code(*found->module->context);
  }
}

void function_parameter(void* function, std::size_t index, Out<std::size_t> offset,
                        Out<std::size_t> size) {
  const Emulation& emulation = *machine().functions.at(function)->emulation;
  require(index < emulation.parameter_sizes.size(), Code::invalid_value);
  offset.set_if_wanted(parameter_offsets(emulation)[index]);
  size.set_if_wanted(emulation.parameter_sizes[index]);
}

void launch_kernel(void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_memory,
                   void* stream, void** parameters, void** extra) {
  const auto within = [](std::uint64_t value, int limit) {
    return value >= 1 && std::cmp_less_equal(value, limit);
  };
  require(within(grid_x, max_grid_width) && within(grid_y, max_grid_height) &&
              within(grid_z, max_grid_height) && within(block_z, max_block_depth) &&
              within(std::uint64_t{block_x} * block_y * block_z, max_threads_per_block) &&
              shared_memory <= max_shared_memory,
          Code::invalid_value);
  require(parameters != nullptr && extra == nullptr, Code::not_supported);
  const std::shared_ptr<Function> kernel = machine().functions.at(function);
  const std::shared_ptr<Stream> queue = current_stream_at(stream);
  require(kernel->module->context == queue->context, Code::invalid_handle,
          "the kernel and the stream are of different contexts");
  require(within(std::uint64_t{block_x} * block_y * block_z, kernel->most_threads),
          rules().past_launch_bounds);
  check_threads_along_axis(grid_x, block_x);
  function_load(function);

  const std::vector<std::size_t> offsets = parameter_offsets(*kernel->emulation);
  std::vector<char> values(offsets.back());
  for (std::size_t index = 0; index + 1 < offsets.size(); ++index) {
    std::memcpy(&values[offsets[index]], parameters[index],
                kernel->emulation->parameter_sizes[index]);
  }
  const auto queue_work = rules().captures_launches ? submit : submit_past_capture;
  queue_work(queue, {.run = [=] {
               require(kernel->module->loaded, Code::invalid_handle,
                       "the module has been unloaded");
               kernel->emulation->run(*kernel->module->context, values.data(), grid_x);
             }});
}

}  // namespace standin

#pragma once

// Entries for modules and launches. Loading code waits for the device.

#include "simulator/arguments.hpp"

namespace standin {

// How the simulated compilers' output begins. The rest of it is the source.
inline constexpr char compiled_mark[] =
    "// Not machine code: a simulated compiler wrote this for a simulated device.\n";

void module_load(Out<void*> module, const void* image);
void module_unload(void* module);
void module_function(Out<void*> function, void* module, const char* name);
void module_variable(Out<void*> address, Out<std::size_t> size, void* module, const char* name);
void function_occupancy(Out<int> blocks, void* function, int threads, std::size_t shared_memory);
void function_load(void* function);
void function_parameter(void* function, std::size_t index, Out<std::size_t> offset,
                        Out<std::size_t> size);
void launch_kernel(void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_memory,
                   void* stream, void** parameters, void** extra);

}  // namespace standin

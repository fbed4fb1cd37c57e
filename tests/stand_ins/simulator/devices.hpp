#pragma once

// Entries that describe a device, and the facts that both vendors share.

#include <string>

#include "simulator/arguments.hpp"

namespace standin {

constexpr int multiprocessor_count = 4;
constexpr int max_threads_per_block = 1024;
constexpr int max_threads_per_multiprocessor = 2048;
constexpr int max_block_depth = 64;
constexpr int max_grid_width = 0x7fffffff;
constexpr int max_grid_height = 0xffff;
constexpr int max_shared_memory = 48 << 10;

void write_text(const std::string& text, char* buffer, int capacity);

// 16 hexadecimal digits that no other simulated device has.
std::string device_serial(int device);

void device_count(Out<int> count);
void device_name(char* name, int capacity, int device);
void device_pci_address(char* address, int capacity, int device);
void device_total_memory(Out<std::size_t> total, int device);

}  // namespace standin

#pragma once

#include <string>
#include <vector>

namespace plugpu::cuda {

// The folders in which ordinary installations keep NVIDIA's libraries, nearest to this program
// first. Those that hold a newer toolkit than `toolkit_major` come last.
std::vector<std::string> library_folders(int toolkit_major);

// Where the toolkit that `library` belongs to keeps its headers.
std::vector<std::string> header_folders(const std::string& library);

}  // namespace plugpu::cuda

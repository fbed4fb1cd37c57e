#pragma once

#include <string>
#include <vector>

namespace plugpu::test {

std::vector<std::string> case_names();

// Runs the case in this process, and gives the exit code for it.
int run_case(const std::string& name);

// Whether an assertion of the running case has failed.
bool failed_so_far();

}  // namespace plugpu::test

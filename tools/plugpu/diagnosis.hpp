#pragma once

#include "text/terminal.hpp"

namespace plugpu::command {

// `plugpu doctor`
void run_doctor(Format format);

}  // namespace plugpu::command

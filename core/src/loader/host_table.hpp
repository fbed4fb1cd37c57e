#pragma once

#include <plugpu/abi/host.h>

namespace plugpu::core {

const plugpu_host& host_table() noexcept;

}  // namespace plugpu::core

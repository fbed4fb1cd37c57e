#pragma once

#include <plugpu/abi/ext/random.h>

// Draws with only their kind and parameters set. Each throws if its values would not fit the type.
// The caller sets the default floating-point environment.
namespace plugpu::core {

plugpu_draw bits_distribution();
plugpu_draw uniform_distribution(plugpu_type type, double low, double high);
plugpu_draw normal_distribution(plugpu_type type, double mean, double deviation);

}  // namespace plugpu::core

#pragma once

// What the host and the kernels agree on. The network has one hidden layer.
constexpr int inputs = 4;
constexpr int units = 64;
constexpr int weights_per_unit = inputs + 1;  // The last is the weight of its output.
constexpr int weight_count = units * weights_per_unit;

constexpr int shard_samples = 16;

// A gradient carries the sum of the squared errors behind it, so that one all-reduce adds both.
constexpr int loss_index = weight_count;
constexpr int gradient_size = weight_count + 1;

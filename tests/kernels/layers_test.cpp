// Realistic kernels against plain loops in double. No size is a multiple of a tile or a block.
// The cases are few and large, as each has to compile the source.

#include <cmath>
#include <limits>
#include <numeric>
#include <span>

#include "kernels/everywhere.hpp"

namespace plugpu::test {
namespace {

KernelSource layers_source() {
  KernelSource source = source_in("layers/layers.cu");
  for (const std::string type : {"float", "half", "nv_bfloat16"}) {
    source.kernels.push_back("product<" + type + ", 16>");
    source.kernels.push_back("convolution<" + type + ", 8, 1>");
    for (std::string name : {"softmax", "layer_norm", "scan", "histogram", "dropout"}) {
      source.kernels.push_back(name.append("<").append(type).append(">"));
    }
  }
  return source;
}

template <class T>
class Layers {
 public:
  // `rounding` is the greatest relative error of rounding to T.
  Layers(const Module& module, std::string type, double rounding)
      : module_(module), device_(module.device()), type_(std::move(type)), rounding_(rounding) {}

  void check_all() {
    INFO(type_);
    check_product();
    check_softmax();
    check_layer_norm();
    check_scan();
    check_histogram();
    check_convolution();
    check_dropout();
  }

 private:
  static constexpr int rows = 5;
  static constexpr int columns = 700;
  static constexpr LaunchShape by_rows{.grid = {rows}, .block = {192}};

  template <class... Parameters>
  TypedKernel<void(Parameters...)> kernel(const std::string& name, const char* more = "") const {
    return module_.kernel<void(Parameters...)>(name + "<" + type_ + more + ">");
  }

  std::vector<T> random_values(int count, float low = -1, float high = 1) {
    std::vector<float> values(count);
    generator_.uniform(values, low, high);
    return {values.begin(), values.end()};
  }

  Buffer<T> on_device(const std::vector<T>& values) const {
    return Buffer<T>::from(device_, values);
  }

  // `slack` covers the sums in float.
  void check_near(const char* layer, const Buffer<T>& buffer, const std::vector<double>& expected,
                  double slack) const {
    const std::vector<T> values = buffer.to_vector();
    REQUIRE(values.size() == expected.size());
    for (std::size_t index = 0; index < values.size(); ++index) {
      const double value = values[index];
      if (!(std::abs(value - expected[index]) <= rounding_ * std::abs(expected[index]) + slack)) {
        FAIL_CHECK(layer << " gives " << value << " for " << expected[index] << " at " << index);
        return;
      }
    }
  }

  void check_product() {
    constexpr int height = 37;
    constexpr int width = 50;
    constexpr int depth = 43;
    const std::vector<T> a = random_values(height * depth);
    const std::vector<T> b = random_values(depth * width);
    std::vector<double> expected;
    for (int row = 0; row < height; ++row) {
      for (int column = 0; column < width; ++column) {
        double& sum = expected.emplace_back();
        for (int step = 0; step < depth; ++step) {
          sum += static_cast<double>(a[row * depth + step]) * b[step * width + column];
        }
      }
    }
    Buffer<T> c(device_, expected.size());
    kernel<T*, const T*, const T*, int, int, int>("product", ", 16")
        .launch({.grid = {4, 3}, .block = {16, 16}}, c, on_device(a), on_device(b), height, width,
                depth);
    check_near("product", c, expected, 1e-5);
  }

  void check_softmax() {
    // Too large for exp unless the greatest is taken off, and some are masked.
    std::vector<T> values = random_values(rows * columns, 90, 100);
    for (std::size_t index = 0; index < values.size(); index += 3) {
      values[index] = -std::numeric_limits<float>::infinity();
    }
    std::vector<double> expected;
    for (auto row = values.begin(); row != values.end(); row += columns) {
      const double sum = std::accumulate(row, row + columns, 0.0, [](double before, double value) {
        return before + std::exp(value);
      });
      for (const double value : std::span(row, columns)) {
        expected.push_back(std::exp(value) / sum);
      }
    }
    Buffer<T> buffer = on_device(values);
    kernel<T*, const T*, int>("softmax").launch(by_rows, buffer, buffer, columns);
    check_near("softmax", buffer, expected, 1e-7);
  }

  void check_layer_norm() {
    constexpr float epsilon = 0.01F;
    const std::vector<T> values = random_values(rows * columns, 2, 5);
    const std::vector<T> gain = random_values(columns);
    const std::vector<T> bias = random_values(columns);
    std::vector<double> expected;
    for (auto row = values.begin(); row != values.end(); row += columns) {
      const double mean = std::accumulate(row, row + columns, 0.0) / columns;
      double variance = 0;
      for (const double value : std::span(row, columns)) {
        variance += (value - mean) * (value - mean) / columns;
      }
      for (int column = 0; column < columns; ++column) {
        const double normal = (row[column] - mean) / std::sqrt(variance + epsilon);
        expected.push_back(normal * gain[column] + bias[column]);
      }
    }
    Buffer<T> result(device_, expected.size());
    LaunchShape shape = by_rows;
    shape.shared_memory = columns * sizeof(float);
    kernel<T*, const T*, const T*, const T*, int, float>("layer_norm")
        .launch(shape, result, on_device(values), on_device(gain), on_device(bias), columns,
                epsilon);
    check_near("layer_norm", result, expected, 1e-5);
  }

  void check_scan() {
    const std::vector<T> values = random_values(rows * columns);
    std::vector<double> expected(values.begin(), values.end());
    for (auto row = expected.begin(); row != expected.end(); row += columns) {
      std::partial_sum(row, row + columns, row);
    }
    Buffer<T> result(device_, expected.size());
    kernel<T*, const T*, int>("scan").launch(by_rows, result, on_device(values), columns);
    check_near("scan", result, expected, 1e-4);
  }

  void check_histogram() {
    using Count = unsigned long long;
    constexpr int bins = 160;
    constexpr int bins_per_unit = 32;
    const std::vector<T> values = random_values(50'001, -1, 6);
    std::vector<Count> expected(bins);
    Buffer<Count> counts = Buffer<Count>::from(device_, expected);
    for (const double value : values) {
      if (value >= 0 && value * bins_per_unit < bins) {
        ++expected[static_cast<std::size_t>(value * bins_per_unit)];
      }
    }
    kernel<Count*, int, const T*, std::uint64_t, float, float>("histogram")
        .launch({.grid = {13}, .block = {100}, .shared_memory = bins * sizeof(unsigned)}, counts,
                bins, on_device(values), values.size(), 0, float{bins} / bins_per_unit);
    CHECK((counts.to_vector() == expected));
  }

  void check_convolution() {
    struct alignas(8) Size {
      int x;
      int y;
    };
    constexpr Size size{21, 13};
    constexpr int channels = 3;
    constexpr int filter_count = 4;
    constexpr int taps = 9;
    const std::vector<T> image = random_values(channels * size.y * size.x);
    const std::vector<T> filters = random_values(filter_count * channels * taps);
    const auto pixel = [&](int channel, int y, int x) {
      const bool inside = x >= 0 && x < size.x && y >= 0 && y < size.y;
      return inside ? static_cast<double>(image[(channel * size.y + y) * size.x + x]) : 0.0;
    };
    std::vector<double> expected;
    for (int filter = 0; filter < filter_count; ++filter) {
      for (int place = 0; place < size.y * size.x; ++place) {
        double sum = 0;
        for (int tap = 0; tap < channels * taps; ++tap) {
          sum += filters[filter * channels * taps + tap] *
                 pixel(tap / taps, place / size.x + tap / 3 % 3 - 1, place % size.x + tap % 3 - 1);
        }
        expected.push_back(std::max(sum, 0.0));
      }
    }
    Buffer<T> result(device_, expected.size());
    kernel<T*, const T*, const T*, Size, int>("convolution", ", 8, 1")
        .launch({.grid = {3, 2, filter_count}, .block = {8, 8}}, result, on_device(image),
                on_device(filters), size, channels);
    check_near("convolution", result, expected, 1e-5);
  }

  void check_dropout() {
    constexpr float rate = 0.375F;
    const T scale = 1 / (1 - rate);
    const std::vector<T> values = random_values(10'001);
    Buffer<T> buffer = on_device(values);
    kernel<T*, std::size_t, float, Generator::State>("dropout").launch(
        {.grid = {7}, .block = {128}}, buffer, values.size(), rate, generator_.state());

    std::vector<float> draws(values.size());
    generator_.uniform(draws);
    std::vector<double> expected;
    for (std::size_t index = 0; index < values.size(); ++index) {
      expected.push_back(draws[index] < rate ? 0 : static_cast<double>(values[index]) * scale);
    }
    check_near("dropout", buffer, expected, 1e-7);
  }

  const Module& module_;
  Device device_;
  std::string type_;
  double rounding_;
  Generator generator_{2026};
};

void check_layers(Device device) {
  const Module module = Module::compile(device, layers_source());
  Layers<float>(module, "float", 0x1p-24).check_all();
  Layers<Float16>(module, "half", 0x1p-11).check_all();
  Layers<BFloat16>(module, "nv_bfloat16", 0x1p-8).check_all();
}

TEST_CASE("the layers match a plain reference on the CPU with warps of 32") {
  check_layers(cpu_with_warps_of(32));
}

TEST_CASE("the layers match a plain reference on the CPU with warps of 64") {
  check_layers(cpu_with_warps_of(64));
}

TEST_CASE("the layers match a plain reference on an NVIDIA GPU") {
  check_layers(first_gpu_of("cuda"));
}

TEST_CASE("the layers match a plain reference on an NVIDIA GPU through the HIP plugin") {
  check_layers(nvidia_gpu_through_hip());
}

TEST_CASE("the layers match a plain reference on an AMD GPU") {
  check_layers(first_gpu_of("hip"));
}

TEST_CASE("hiprtc compiles the layers for gfx90a") {
  check_compiles(layers_source(), "gfx90a");
}

TEST_CASE("hiprtc compiles the layers for gfx1030") {
  check_compiles(layers_source(), "gfx1030");
}

TEST_CASE("NVRTC compiles the layers for sm_75") {
  check_compiles(layers_source(), "sm_75");
}

}  // namespace
}  // namespace plugpu::test

#include <plugpu/options.hpp>

#include "conformance/case.hpp"
#include "conformance/expect.hpp"
#include "conformance/subject.hpp"

namespace plugpu::conformance {
namespace {

CONFORMANCE_CASE(options, "values are checked, and kept unless the device is an accelerator") {
  const Device device = subject.device;
  const auto settings = [&] {
    return fmt::format("{}, {}, {}", option<bool>(device, "optimized"),
                       option<std::string>(device, "gemm_type"),
                       option<double>(device, "quantize_range"));
  };
  const std::string defaults = "false, float32, 0";
  expect(settings() == defaults, "the defaults are {}", settings());
  set_option(device, "optimized", true);
  set_option(device, "gemm_type", "packed8");
  set_option(device, "quantize_range", 2);
  expect_error(Status::invalid_argument, "setting an unknown gemm_type",
               [&] { set_option(device, "gemm_type", "packed3"); });
  expect_error(Status::invalid_argument, "setting a negative quantize_range",
               [&] { set_option(device, "quantize_range", -1); });
  const bool is_gpu =
      subject.backend().is_accelerator() || subject.device.info().kind == PLUGPU_DEVICE_KIND_GPU;
  const std::string expected = is_gpu ? defaults : "true, packed8, 2";
  expect(settings() == expected, "the options read back as {}, not {}", settings(), expected);
}

}  // namespace
}  // namespace plugpu::conformance

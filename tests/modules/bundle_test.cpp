// Building bundles, choosing from them, and refusing damaged ones.

#include "modules/compiling_devices.hpp"

namespace plugpu::test {
namespace {

// Built from stored/kernels.cu: see stored/README.md.
std::string stored_bundle() {
  return read_file(built("STORED_BUNDLES") + "/version-1.plugpu");
}

void check_stored_kernels(const Module& module) {
  CHECK(result_of(module.kernel("times<int, 6>")) == 42);
  CHECK(module.variable<int>("base").to_vector() == std::vector{7});
}

KernelSource stored_source() {
  const std::string path = built("STORED_BUNDLES") + "/kernels.cu";
  return {
      .text = read_file(path), .name = path, .options = {"-DBASE=7"}, .kernels = {"times<int, 6>"}};
}

TEST_CASE("a stored bundle of version 1 loads and runs, with no compiler") {
#ifndef __x86_64__
  skip("its code for the CPU is for x86-64");
#endif
  set_env("PLUGPU_CPU_COMPILER", "/absent/c++");
  for (const Device device : compiling_devices()) {
    INFO(device);
    // Over the forwarder, HIP has a target of its own.
    if (device.backend().name() != std::string_view("hip")) {
      check_stored_kernels(Module::load(device, stored_bundle()));
    }
  }
}

TEST_CASE("the source in a stored bundle of version 1 compiles") {
  const std::string bundle = read_file(built("STORED_BUNDLES") + "/version-1-source.plugpu");
  for (const Device device : compiling_devices()) {
    INFO(device);
    check_stored_kernels(Module::load(device, bundle));
  }
}

TEST_CASE("a bundle for a device's own target runs on it") {
  for (const Device device : compiling_devices()) {
    INFO(device);
    const Bundle bundle = Bundle::build(stored_source(), {device.info().target});
    CHECK(bundle.files == std::vector{built("STORED_BUNDLES") + "/times.cuh"});
    check_stored_kernels(Module::load(device, bundle.bytes));
  }
}

TEST_CASE("an NVIDIA GPU falls back to PTX, and not to code for another family") {
  if (!backend("cuda").is_available()) {
    skip("there is no NVIDIA GPU");
  }
  const Device gpu = backend("cuda").device(0);
  const std::string other = gpu.info().architecture_major == 8 ? "sm_90" : "sm_80";
  check_stored_kernels(
      Module::load(gpu, Bundle::build(stored_source(), {other, "compute_75"}).bytes));
  const std::string words = words_of(
      Status::bad_data, [&] { Module::load(gpu, Bundle::build(stored_source(), {other}).bytes); });
  CHECK(contains(words, "holds " + other));
  CHECK(contains(words, std::string("--target ") + gpu.info().target));
}

TEST_CASE("a bundle that nothing runs says what it holds, and what the device needs") {
  set_env("PLUGPU_CPU_COMPILER", "/absent/c++");
  const Device cpu = Device::parse("cpu");
  const std::string words = words_of(Status::bad_data, [&] {
    Module::load(cpu, Bundle::build(stored_source(), {"source"}).bytes);
  });
  CHECK(contains(words, "holds CUDA source"));
  CHECK(contains(words, cpu.info().target));
  CHECK(contains(words, "/absent/c++"));
}

TEST_CASE("a bundle that is cut, lengthened or changed in any byte is refused") {
  const Device cpu = Device::parse("cpu");
  const std::vector<std::byte> whole = Bundle::build({.text = "// nothing"}, {"source"}).bytes;
  const auto is_refused = [&](const std::vector<std::byte>& bytes) {
    return status_of([&] { Module::load(cpu, bytes); }) == Status::bad_data;
  };
  for (std::size_t at = 0; at < whole.size(); ++at) {
    INFO(at);
    std::vector<std::byte> changed = whole;
    changed[at] ^= std::byte{1};
    CHECK(is_refused(changed));
    CHECK(is_refused({whole.begin(), whole.begin() + static_cast<std::ptrdiff_t>(at)}));
  }
  std::vector<std::byte> longer = whole;
  longer.emplace_back();
  CHECK(is_refused(longer));
}

TEST_CASE("an unknown target, or none, is refused with the names that there are") {
  for (const std::vector<std::string>& targets : {std::vector<std::string>{"sm90"}, {""}, {}}) {
    CHECK(
        contains(words_of(Status::invalid_argument, [&] { Bundle::build({}, targets); }), "sm_90"));
  }
}

}  // namespace
}  // namespace plugpu::test

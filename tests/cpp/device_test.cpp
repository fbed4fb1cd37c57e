#include <algorithm>
#include <set>
#include <sstream>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include "machine.hpp"

namespace plugpu::test {

TEST_CASE_METHOD(Machine, "a backend that nobody provides says why, and throws only when used") {
  const Backend nobody = backend("nobody");
  CHECK(!nobody.is_available());
  CHECK(nobody.device_count() == 0);
  CHECK(nobody.devices().empty());
  CHECK(contains(nobody.why_unavailable(), "nobody"));
  CHECK(status_of([&] { nobody.synchronize(); }) == nobody.status());
  CHECK_NOTHROW(nobody.manual_seed_all(1));
  CHECK(cpu.why_unavailable().empty());
}

TEST_CASE_METHOD(Machine, "a default backend and device name nothing, and do not crash") {
  CHECK(!Backend().is_available());
  CHECK(Backend().name().empty());
  CHECK(Backend().plugin_path().empty());
  CHECK(!Backend().why_unavailable().empty());
  CHECK(!Device());
  CHECK(Device().to_string().empty());
  CHECK(Device() < cpu.device(0));
  CHECK_THROWS_AS(Device().name(), Error);
  CHECK_THROWS_AS(Buffer<int>(Device(), 1), Error);
}

TEST_CASE_METHOD(Machine, "text is taken by its length, not up to a NUL") {
  using namespace std::string_view_literals;
  CHECK(Device::parse("cpu:12"sv.substr(0, 5)) == cpu.device(1));
  CHECK(status_of([] { Device::parse("cpu\0junk"sv); }) == Status::invalid_device);
  CHECK(!backend("cpu\0junk"sv).is_available());
}

TEST_CASE_METHOD(Machine, "devices sort as they are listed, hash and print") {
  const std::vector<Device> all = devices();
  REQUIRE(all.size() == 5);
  const std::set<Device> sorted(all.rbegin(), all.rend());
  CHECK(std::vector(sorted.begin(), sorted.end()) == all);
  CHECK(std::unordered_set{cpu.device(1), Device::parse("cpu:1"), fake.device(1)}.size() == 2);
  CHECK(std::unordered_set{cpu, backend("cpu"), fake}.size() == 2);

  std::ostringstream text;
  text << all.back() << ' ' << all.back().backend() << ' ' << Status::out_of_memory;
  CHECK(text.str() == "fake:1 fake out_of_memory");
}

TEST_CASE_METHOD(Machine, "a device and its backend describe themselves") {
  const Device device = fake.device(1);
  CHECK(device.name() == "Fake GPU");
  CHECK(device.architecture() == "fake");
  CHECK(!device.is_integrated());
  CHECK(Device::parse(device.uuid()) == device);
  CHECK(Device::parse(device.pci_address()) == device);
  const Buffer<char> some(device, 1);
  CHECK(device.memory_info().total == device.info().memory_total);
  CHECK(device.memory_info().free < device.memory_info().total);
  CHECK(device.peek_memory_info().value().free == device.memory_info().free);
  CHECK(fake.is_accelerator());
  CHECK(fake.driver_version() == Version{1, 0, 0});
  CHECK(fake.runtime_digits() == "10");
  CHECK(!cpu.extension<plugpu_ext_fake>(PLUGPU_EXT_FAKE));
}

TEST_CASE_METHOD(Machine, "set_device takes an index or one of the backend's own devices") {
  cpu.set_device(cpu.device(2));
  CHECK(status_of([&] { cpu.set_device(fake.device(1)); }) == Status::wrong_device);
  CHECK(status_of([&] { cpu.set_device(3); }) == Status::invalid_device);
  CHECK(status_of([&] { cpu.synchronize(-1); }) == Status::invalid_device);
  CHECK(cpu.current_device().index() == 2);
  CHECK(fake.current_device().index() == 0);
}

TEST_CASE_METHOD(Machine, "selection chooses among the GPUs unless a backend is named") {
  CHECK(gpus() == fake.devices());
  CHECK(default_device() == fake.device(0));
  const Buffer<char> some(fake.device(0), 1);
  CHECK(device_with_most_free_memory() == fake.device(1));
  set_env("OMPI_COMM_WORLD_LOCAL_RANK", "2");
  CHECK(local_rank().value() == 2);
  CHECK(device_for_local_rank() == fake.device(0));
  CHECK(device_for_local_rank(cpu) == cpu.device(2));
}

TEST_CASE_METHOD(Machine, "an error keeps its facts after later failures") {
  const Error first = error_of([] { Device::parse("first:9"); });
  CHECK(status_of([] { Stream().synchronize(); }) == Status::invalid_handle);
  CHECK(first.status() == Status::invalid_device);
  CHECK(first.operation() == "plugpu_device_parse");
  CHECK(first.vendor_code() == 0);
  CHECK(contains(first.what(), "first:9"));
  CHECK(to_string(first.status()) == "invalid_device");
}

TEST_CASE_METHOD(Machine, "options keep their types") {
  const Device device = cpu.device(1);
  set_option(device, "optimized", true);
  set_option(device, "gemm_type", "packed8");
  set_option(device, "quantize_range", 2);
  CHECK(option<bool>(device, "optimized"));
  CHECK(option<std::string>(device, "gemm_type") == "packed8");
  CHECK(option<float>(device, "quantize_range") == 2.0F);
  CHECK(!option<bool>(cpu.device(0), "optimized"));
  CHECK(status_of([&] { set_option(device, "optimized", "true"); }) == Status::invalid_argument);
  CHECK(status_of([&] { option<double>(device, "gemm_type"); }) == Status::invalid_argument);
}

TEST_CASE_METHOD(Machine, "a library handle is its holder's alone until the holder ends") {
  const Device device = fake.device(0);
  LibraryHandle first(device, Library::blas);
  void* native = first.native();
  LibraryHandle moved = std::move(first);
  // NOLINTNEXTLINE(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  CHECK(status_of([&] { first.native(); }) == Status::invalid_handle);
  const LibraryHandle second(device, Library::blas);
  CHECK(second.native() != native);
  moved = LibraryHandle();
  const LibraryHandle third(device, Library::blas);
  CHECK(third.native() == native);
  CHECK(!library_info(fake, Library::blas).name.empty());
}

}  // namespace plugpu::test

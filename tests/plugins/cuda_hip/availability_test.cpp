#include <dlfcn.h>
#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/driver.hpp"
#include "support/mount.hpp"
#include "support/only_row.hpp"
#include "support/work.hpp"

namespace plugpu::test {
namespace {

void check_unavailable(const Vendor& vendor, Status status, const std::string& words) {
  const Backend unavailable = backend(vendor.backend);
  INFO(unavailable.why_unavailable());
  CHECK(unavailable.status() == status);
  CHECK(unavailable.device_count() == 0);
  CHECK(contains(unavailable.why_unavailable(), words));
  CHECK(error_of([&] { unavailable.synchronize(); }).status() == status);
  CHECK(error_of([&] { Device::parse(vendor.backend); }).status() != Status::ok);
  CHECK(error_of([&] { Device::parse("gpu"); }).status() != Status::ok);
  CHECK(error_of([&] { unavailable.manual_seed(1); }).status() == Status::ok);
  CHECK_FALSE(library_is_available(unavailable, Library::blas));
  CHECK(works(default_device()));
  CHECK(default_device().to_string() == "cpu:0");
}

void check_description(const Driver& driver, const std::string& architecture, unsigned warp_size) {
  const DeviceInfo info = driver.device(1).info();
  CHECK(contains(info.name, "Simulated"));
  CHECK(info.architecture == architecture);
  CHECK(info.architecture_major == 9);
  CHECK(info.warp_size == warp_size);
  CHECK(info.max_threads_per_block == 1024);
  CHECK(info.memory_total == std::uint64_t{4} << 30);
  CHECK(info.highest_priority > 0);
  CHECK(works(driver.device(1)));
}

}  // namespace

TEST_CASE("cuda: a machine without the driver has no_driver") {
  built(cuda.folder_variable);
  if (dlopen(cuda.soname, RTLD_LAZY) != nullptr) {
    skip("this machine has a CUDA driver");
  }
  allow_backend(cuda.backend);
  check_unavailable(cuda, Status::no_driver, cuda.soname);
}

TEST_CASE("cuda: the toolkit's stub is no driver, and is called a stub") {
  const Driver driver(cuda, {{"INIT", "34"}});
  check_unavailable(cuda, Status::no_driver, "stub");
}

VENDOR_CASE("an old driver is not mistaken for a machine without a GPU") {
  const Driver driver(vendor, {{pick(vendor, "VERSION", "INIT"), pick(vendor, "11080", "35")}});
  check_unavailable(vendor, Status::driver_too_old,
                    pick(vendor, "11.8", "hipErrorInsufficientDriver"));
}

VENDOR_CASE("a driver without devices has no_device, and still tells its version") {
  const Driver driver(vendor, {{"DEVICES", "0"}});
  check_unavailable(vendor, Status::no_device, "100");
  CHECK(driver.backend().driver_version().major >= pick(vendor, 12, 6));
}

TEST_CASE("hip: the answer of ROCm 5 to a machine without a GPU is no_device") {
  const Driver driver(rocm5, {{"INIT", "101"}});
  check_unavailable(rocm5, Status::no_device, "101");
}

TEST_CASE("cuda: a driver that refuses the user has not_permitted") {
  const Driver driver(cuda, {{"INIT", "800"}});
  check_unavailable(cuda, Status::not_permitted, "800");
}

VENDOR_CASE("a device file that the user may not open gives not_permitted, and is named") {
  const char* const file = pick(vendor, "/dev/nvidiactl", "/dev/kfd");
  mount_empty("/dev");
  REQUIRE(mknod(file, S_IFREG, 0) == 0);
  // Without this capability, even root is held to a file's mode.
  __user_cap_header_struct self{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> held{};
  REQUIRE(syscall(SYS_capget, &self, held.data()) == 0);
  held.front().effective &= ~CAP_TO_MASK(CAP_DAC_OVERRIDE);
  REQUIRE(syscall(SYS_capset, &self, held.data()) == 0);
  const Driver driver(vendor, {{"DEVICES", "0"}});
  check_unavailable(vendor, Status::not_permitted, pick(vendor, "/dev/nvidia", file));
}

VENDOR_CASE("any other failure to start is init_failed, in the vendor's words") {
  const Driver driver(vendor, {{"INIT", "999"}});
  check_unavailable(vendor, Status::init_failed,
                    pick(vendor, "CUDA_ERROR_UNKNOWN", "hipErrorUnknown"));
}

VENDOR_CASE("a backend outside the allow list is disabled, and its driver is not called") {
  const Driver driver(vendor);
  set_env("PLUGPU_BACKENDS", "cpu");
  check_unavailable(vendor, Status::disabled, "PLUGPU_BACKENDS");
  CHECK(driver->calls(nullptr) == 0);
}

VENDOR_CASE("a required symbol that is missing is named, and the driver is not started") {
  const std::string symbol = pick(vendor, "cuEventRecord", "hipEventRecord");
  const Driver driver(vendor, {{"MISSING", symbol}});
  check_unavailable(vendor, Status::driver_too_old, symbol);
  CHECK(driver->calls(pick(vendor, "cuInit", "hipInit")) == 0);
}

VENDOR_CASE("without its optional symbols a driver still works, and waits for another vendor") {
  const Driver driver(
      vendor, {{"MISSING", pick(vendor,
                                "cuStreamWaitValue64,cuStreamWriteValue64,cuFuncLoad,"
                                "cuFuncGetParamInfo,cuUserObject*,cuStreamGetCaptureInfo",
                                "hipStreamWaitValue64,hipStreamWriteValue64,hipDeviceGetUuid,"
                                "hipGetStreamDeviceId,hipUserObject*,hipStreamGetCaptureInfo*")}});
  const Driver other(other_than(vendor));
  CHECK(works(driver.device(1)));
  const Words words = counting(few_words);
  const auto source = Buffer<std::uint32_t>::from(other.device(0), words);
  Buffer<std::uint32_t> middle(driver.device(1), few_words);
  Buffer<std::uint32_t> end(other.device(1), few_words);
  copy(middle, source);
  copy(end, middle);
  CHECK(end.to_vector() == words);
}

VENDOR_CASE("a math library that lacks a symbol is unavailable alone") {
  const std::string symbol = pick(vendor, "cublasCreate_v2", "hipblasCreate");
  const Driver driver(vendor, {{"MISSING", symbol}});
  CHECK_FALSE(library_is_available(driver.backend(), Library::blas));
  CHECK(library_is_available(driver.backend(), Library::sparse));
  const Error error = error_of([&] { const LibraryHandle blas(driver.device(0), Library::blas); });
  CHECK(error.status() == Status::unsupported);
  CHECK(contains(error.what(), symbol));
  CHECK(works(driver.device(0)));
}

VENDOR_CASE("one vendor that fails does not hide the other") {
  const Driver broken(vendor, {{"INIT", "999"}});
  const Driver sound(other_than(vendor));
  CHECK(gpus() == sound.backend().devices());
  CHECK(works(Device::parse("gpu:1")));
}

TEST_CASE("cuda: a device is described as the driver describes it") {
  check_description(Driver(cuda), "90", 32);
}

TEST_CASE("hip: the properties of ROCm 5 are read in their layout") {
  const Driver driver(rocm5);
  check_description(driver, "gfx90a", 64);
  CHECK(driver.backend().runtime_digits() == "52");
}

TEST_CASE("hip: the properties of ROCm 6 are read in their layout") {
  const Driver driver(hip);
  check_description(driver, "gfx90a", 64);
  CHECK(driver.backend().runtime_digits() == "63");
  CHECK(driver->calls("hipGetDeviceProperties") == 0);
}

TEST_CASE("cuda: the doctor gives the driver's file and version, and explains a mask") {
  const std::string folder = built(cuda.folder_variable);
  set_env("LD_LIBRARY_PATH", folder);  // For the doctor's child process.
  set_env("STANDIN_CUDA_VERSION", "11080");
  set_env("CUDA_VISIBLE_DEVICES", "1");
  allow_backend(cuda.backend);
  const Report report = doctor();
  CHECK(row_named(report.backends, "cuda").status == Status::driver_too_old);
  CHECK(contains(row_named(report.libraries, "CUDA driver").path, "stand_ins/cuda/libcuda.so"));
  CHECK(row_named(report.libraries, "CUDA driver").detail == "11.8");
  CHECK(contains(row_named(report.variables, "CUDA_VISIBLE_DEVICES").effect, "hides every GPU"));
}

VENDOR_CASE("an integrated GPU says so") {
  const Driver driver(vendor, {{"INTEGRATED", "1"}});
  CHECK(driver.device(0).is_integrated());
}

namespace {

// What plugpu calls free when the driver says that nothing is, of 1/`parts` of the host's memory.
std::uint64_t free_on_full_gpu(const Vendor& vendor, const char* integrated, std::uint64_t parts) {
  const std::uint64_t mebibytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / parts >> 20;
  const Driver driver(vendor,
                      {{"INTEGRATED", integrated}, {"MEMORY_MIB", std::to_string(mebibytes)}});
  driver->occupy(0, mebibytes << 20);
  const MemoryInfo memory = driver.device(0).memory_info();
  CHECK(memory.total == mebibytes << 20);
  CHECK(memory.free < memory.total);
  return memory.free;
}

}  // namespace

VENDOR_CASE("what the host can reclaim is free on an integrated GPU") {
  CHECK(free_on_full_gpu(vendor, "1", 1) > 0);
}

VENDOR_CASE("the host's memory does not count for an integrated GPU with a share of its own") {
  CHECK(free_on_full_gpu(vendor, "1", 2) == 0);
}

VENDOR_CASE("the host's memory does not count for a discrete GPU of the same size") {
  CHECK(free_on_full_gpu(vendor, "0", 1) == 0);
}

}  // namespace plugpu::test

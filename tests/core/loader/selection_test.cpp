#include <cstdlib>

#include "core/loader/fixture.hpp"

namespace plugpu::test {
namespace {

// Two accelerators with two devices each, and a backend that is none. No real GPU takes part.
void install_mixed_machine() {
  install_plugin("bolt");
  install_plugin("hip");
  install_plugin("disk-no_gpu");
  set_env("PLUGPU_BACKENDS", "acme,bolt,cpu,disk,hip");
  for (const char* rank : {"LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                           "MV2_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"}) {
    unsetenv(rank);
  }
}

// The portable backend "any", which is listed before all others. See quirky_plugin.cpp for `cards`.
void install_portable(const std::string& cards, const std::string& other_backends) {
  install_plugin("any-portable");
  set_env("PLUGPU_ANY_CARDS", cards);
  set_env("PLUGPU_ANY_DEVICES", std::to_string(cards.size() / 2));
  set_env("PLUGPU_BACKENDS", "any,cpu," + other_backends);
}

std::string default_device() {
  plugpu_device device = nullptr;
  return outcome(plugpu_device_default(&device), device);
}

std::string chosen_by(decltype(&plugpu_device_for_local_rank) choose, const char* backend) {
  plugpu_device device = nullptr;
  return outcome(choose(backend != nullptr ? plugpu_backend_get(backend) : nullptr, &device),
                 device);
}

TEST_CASE("devices are listed by backend name and index, and gpu:N counts accelerators alone") {
  install_mixed_machine();
  CHECK(listed_devices(plugpu_device_list) == "bolt:0 bolt:1 cpu:0 disk:0 disk:1 hip:0 hip:1");
  CHECK(listed_devices(plugpu_gpu_list) == "bolt:0 bolt:1 hip:0 hip:1");
  CHECK(parsed("gpu") == "bolt:0");
  CHECK(parsed("gpu:3") == "hip:1");
  CHECK_SAYS(parsed("gpu:4"), "invalid_device");
}

TEST_CASE("case and surrounding blanks do not matter in a device string, and rocm is hip") {
  install_mixed_machine();
  CHECK(parsed(" BOLT:1\t") == "bolt:1");
  CHECK(parsed("ROCm:1") == "hip:1");
  CHECK(parsed("Gpu:2\n") == "hip:0");
}

TEST_CASE("a backend's name alone is its current device") {
  install_mixed_machine();
  CHECK(parsed("bolt") == "bolt:0");
  plugpu_device second = nullptr;
  REQUIRE(plugpu_device_parse("bolt:1", &second) == PLUGPU_OK);
  REQUIRE(plugpu_device_make_current(second) == PLUGPU_OK);
  CHECK(parsed("bolt") == "bolt:1");
}

TEST_CASE("a UUID or a PCI address names a device, as any tool spells it") {
  install_mixed_machine();
  for (const char* text : {"GPU-00000068-abcd-0001", "gpu-00000068-ABCD-0001", "00000068-abcd-0001",
                           "00000068abcd0001", "0000:68:01.0", "00000000:68:01.0", "68:01.0"}) {
    INFO(text);
    CHECK(parsed(text) == "hip:1");
  }
  CHECK_SAYS(parsed("0001:68:01.0"), "no device has that PCI address");
  CHECK_SAYS(parsed("GPU-00000068-abcd"), "no device has that UUID");
}

TEST_CASE("any other device string is an error that names the text and the devices") {
  install_mixed_machine();
  for (const std::string text : {"",
                                 " ",
                                 ":",
                                 "0",
                                 ":0",
                                 "bolt:",
                                 "bolt:-1",
                                 "bolt:+1",
                                 "bolt:01",
                                 "bolt:1x",
                                 "bolt: 1",
                                 "bolt:1:1",
                                 "bolt:1.0",
                                 "bolt:2",
                                 "bolt:4294967296",
                                 "bolt:99999999999999999999",
                                 "bolt1",
                                 "gpu:",
                                 "gpu-",
                                 "gpu:-1",
                                 "banana",
                                 "banana:0",
                                 "bolt:0,bolt:1",
                                 "{}"}) {
    const std::string error = parsed(text);
    CHECK_SAYS(error, "invalid_device: cannot use the device \"" + text + '"');
    CHECK_SAYS(error, "bolt:0, bolt:1, cpu:0");
  }
  CHECK_FALSE(has_control_characters(parsed("\x1b[2J\xff")));
  CHECK_SAYS(parsed("\xc3\xa9\xe2\x80\x8f"), "\xc3\xa9\\xe2\\x80\\x8f");  // A right-to-left mark.
  CHECK(parsed(std::string(100'000, 'x')).size() < 1000);
  CHECK(listed_backend_names() == "bolt cpu cuda disk hip opencl");
}

TEST_CASE("asking for a GPU never gives the CPU, but the default device does") {
  set_env("PLUGPU_BACKENDS", "cpu");
  CHECK_SAYS(parsed("gpu"), "no_device: ");
  CHECK_SAYS(parsed("gpu:0"), "cuda: disabled");
  CHECK_SAYS(parsed("cuda:0"), "disabled: ");
  CHECK_SAYS(chosen_by(plugpu_device_with_most_free_memory, nullptr), "no_device: ");
  CHECK_SAYS(chosen_by(plugpu_device_for_local_rank, nullptr), "no_device: ");
  CHECK(default_device() == "cpu:0");
  set_env("PLUGPU_DEVICE", "gpu");
  CHECK_SAYS(default_device(), "\"gpu\" that PLUGPU_DEVICE names");
}

TEST_CASE("where the CPU is not allowed, the default device says why there is no GPU") {
  install_plugin("acme");
  set_env("PLUGPU_BACKENDS", "acme");
  set_env("PLUGPU_ACME_STATUS", std::to_string(PLUGPU_DRIVER_TOO_OLD));
  CHECK_SAYS(default_device(), "no_device: ");
  CHECK_SAYS(default_device(), "acme: driver_too_old");
}

TEST_CASE("the default device is the setting's, or else the first GPU") {
  install_mixed_machine();
  CHECK(default_device() == "bolt:0");
  set_env("PLUGPU_DEVICE", " ");
  CHECK(default_device() == "bolt:0");
  set_env("PLUGPU_DEVICE", "HIP:1");
  CHECK(default_device() == "hip:1");
  REQUIRE(plugpu_setting_set("device", "cpu") == PLUGPU_OK);
  CHECK(default_device() == "cpu:0");
}

TEST_CASE("a rescan only appends to gpu:N") {
  install_mixed_machine();
  REQUIRE(parsed("gpu:0") == "bolt:0");
  install_plugin("acme");
  REQUIRE(plugpu_plugins_rescan() == PLUGPU_OK);
  CHECK(listed_devices(plugpu_gpu_list) == "bolt:0 bolt:1 hip:0 hip:1 acme:0 acme:1");
  CHECK(parsed("gpu:4") == "acme:0");
  CHECK(default_device() == "bolt:0");
}

TEST_CASE("the device with most free memory is found, past one that cannot tell") {
  install_mixed_machine();
  set_env("PLUGPU_BOLT_DEVICES", "4");
  CHECK(chosen_by(plugpu_device_with_most_free_memory, nullptr) == "hip:1");
  CHECK(chosen_by(plugpu_device_with_most_free_memory, "bolt") == "bolt:1");
  CHECK(chosen_by(plugpu_device_with_most_free_memory, "cpu") == "cpu:0");
}

TEST_CASE("the innermost launcher's local rank chooses the device, also under a mask") {
  install_mixed_machine();
  set_env("PLUGPU_DISK_DEVICES", "1");
  std::int32_t rank = 0;
  REQUIRE(plugpu_local_rank(&rank) == PLUGPU_OK);
  CHECK(rank == -1);
  CHECK(chosen_by(plugpu_device_for_local_rank, nullptr) == "bolt:0");
  set_env("SLURM_LOCALID", "1");
  CHECK(chosen_by(plugpu_device_for_local_rank, nullptr) == "bolt:1");
  set_env("MPI_LOCALRANKID", "2");
  CHECK(chosen_by(plugpu_device_for_local_rank, nullptr) == "hip:0");
  set_env("OMPI_COMM_WORLD_LOCAL_RANK", "3");
  CHECK(chosen_by(plugpu_device_for_local_rank, nullptr) == "hip:1");
  set_env("LOCAL_RANK", " 5 ");
  CHECK(chosen_by(plugpu_device_for_local_rank, nullptr) == "bolt:1");
  CHECK(chosen_by(plugpu_device_for_local_rank, "disk") == "disk:0");
  set_env("LOCAL_RANK", "first");
  CHECK(plugpu_local_rank(&rank) == PLUGPU_INVALID_ARGUMENT);
  CHECK_SAYS(last_message(), "LOCAL_RANK is \"first\"");
}

TEST_CASE("a portable backend moves no program, and is not started, where a GPU has its own") {
  install_mixed_machine();
  const std::string uuid = "GPU-00000062-abcd-0001";
  install_portable("-0b1z0b0", "bolt,hip");
  LogCatcher log;
  set_env("LOCAL_RANK", "4");
  const auto check_choices = [&] {
    CHECK(default_device() == "bolt:0");
    CHECK(parsed("gpu:3") == "hip:1");
    CHECK(parsed(uuid) == "bolt:1");
    CHECK(parsed("0000:62:00.0") == "bolt:0");
    CHECK(chosen_by(plugpu_device_for_local_rank, nullptr) == "bolt:0");
    CHECK(chosen_by(plugpu_device_with_most_free_memory, nullptr) == "hip:1");
  };
  check_choices();
  CHECK(log.count("any start") == 0);

  CHECK(listed_devices(plugpu_gpu_list) == "bolt:0 bolt:1 hip:0 hip:1 any:2");
  CHECK(log.count("any start") == 1);
  CHECK(parsed("gpu:4") == "any:2");
  CHECK(parsed("any:1") == "any:1");
  check_choices();
}

TEST_CASE("with only a portable backend its cards count once each, and its CPUs not at all") {
  install_mixed_machine();
  install_portable("-0y0z0y0", "");
  CHECK(default_device() == "any:1");
  CHECK(listed_devices(plugpu_gpu_list) == "any:1 any:2");
  set_env("LOCAL_RANK", "3");
  CHECK(chosen_by(plugpu_device_for_local_rank, nullptr) == "any:2");
  // None can tell what is free, and a later one is larger.
  CHECK(chosen_by(plugpu_device_with_most_free_memory, nullptr) == "any:2");
}

TEST_CASE("two portable backends count a card once, by its PCI address if one gives no UUID") {
  install_portable("y0", "vast");
  install_plugin("vast-portable");
  set_env("PLUGPU_VAST_CARDS", "y0y1");
  set_env("PLUGPU_VAST_NO_UUID", "1");
  CHECK(listed_devices(plugpu_gpu_list) == "any:0 vast:1");
}

TEST_CASE("a CPU that a portable backend reaches is never a GPU") {
  install_portable("-0-1", "");
  CHECK(listed_devices(plugpu_device_list) == "any:0 any:1 cpu:0");
  CHECK(listed_devices(plugpu_gpu_list).empty());
  CHECK(default_device() == "cpu:0");
  CHECK_SAYS(parsed("gpu"), "no_device");
  CHECK_SAYS(chosen_by(plugpu_device_for_local_rank, nullptr), "no_device");
}

TEST_CASE("a card that its maker's backend hides does not come back through a portable one") {
  install_plugin("bolt");
  install_portable("b0b1", "bolt");
  set_env("PLUGPU_BOLT_STATUS", std::to_string(PLUGPU_NO_DEVICE));
  CHECK(default_device() == "cpu:0");
  CHECK(listed_devices(plugpu_gpu_list).empty());
  CHECK(parsed("any:1") == "any:1");
}

TEST_CASE("a card whose maker's driver is missing counts through a portable backend") {
  install_plugin("bolt");
  install_portable("b0b1", "bolt");
  set_env("PLUGPU_BOLT_STATUS", std::to_string(PLUGPU_NO_DRIVER));
  CHECK(default_device() == "any:0");
  CHECK(listed_devices(plugpu_gpu_list) == "any:0 any:1");
}

TEST_CASE("an alignment that is no power of two is the plugin's error, and shifts no number") {
  install_mixed_machine();
  set_env("PLUGPU_BOLT_ALIGNMENT", "384");
  plugpu_device device = nullptr;
  REQUIRE(plugpu_device_parse("gpu:1", &device) == PLUGPU_OK);
  plugpu_device_info info{};
  info.struct_size = sizeof info;
  CHECK(plugpu_device_get_info(device, &info) == PLUGPU_VENDOR_ERROR);
  CHECK_SAYS(last_message(), "bolt:1 the alignment 384");
}

TEST_CASE("a backend that the allow list leaves out is never opened") {
  const std::string acme = install_plugin("acme");
  install_plugin("hip");
  set_env("PLUGPU_BACKENDS", " ,CPU,, Rocm ,");
  CHECK(listed_devices(plugpu_device_list) == "cpu:0 hip:0 hip:1");
  CHECK(status_of("acme") == "disabled");
  CHECK_SAYS(reason_of("acme"), "PLUGPU_BACKENDS");
  CHECK(DoctorReport().plugin(acme).verdict == std::string("ignored"));
  CHECK(times_opened(acme) == 0);
}

TEST_CASE("under an alias a program for cuda runs on hip, and the real cuda stays closed") {
  const std::string cuda = install_plugin("cuda");
  install_plugin("hip");
  set_env("PLUGPU_ALIAS", " CUDA = rocm ,");
  CHECK(plugpu_backend_get("cuda") == plugpu_backend_get("hip"));
  CHECK(parsed("cuda:1") == "hip:1");
  CHECK(listed_devices(plugpu_device_list) == "cpu:0 hip:0 hip:1");
  CHECK(times_opened(cuda) == 0);
}

}  // namespace
}  // namespace plugpu::test

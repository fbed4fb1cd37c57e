#include <plugpu/abi/ext/diagnosis.h>

#include <array>

#include "core/loader/fixture.hpp"

namespace plugpu::test {
namespace {

TEST_CASE("any name gives a backend, and one that nobody provides says so") {
  for (const char* name : {"nobody", "", "gpu", "../x", "\x1b\xff", "cuda:0"}) {
    INFO(name);
    CHECK(status_of(name) == "no_plugin");
    CHECK(plugpu_backend_device_count(plugpu_backend_get(name)) == 0);
    CHECK_FALSE(reason_of(name).empty());
    CHECK_FALSE(has_control_characters(reason_of(name)));
  }
  CHECK(plugpu_backend_get(" CPU\n") == plugpu_backend_get("cpu"));
  CHECK(plugpu_backend_get("ROCm") == plugpu_backend_get("hip"));
  CHECK(listed_backend_names() == "cpu cuda hip opencl");
}

TEST_CASE("a null backend reads as unavailable, and a null argument is an error") {
  plugpu_backend cpu = plugpu_backend_get("cpu");
  std::size_t count = 0;
  CHECK(plugpu_backend_status(nullptr) == PLUGPU_NO_PLUGIN);
  CHECK(plugpu_backend_status(plugpu_backend_get(nullptr)) == PLUGPU_NO_PLUGIN);
  CHECK(plugpu_backend_device_count(nullptr) == 0);
  CHECK(plugpu_backend_is_accelerator(nullptr) == 0);
  CHECK(plugpu_backend_name(nullptr) == std::string());
  CHECK(plugpu_backend_plugin_path(nullptr) == std::string());
  CHECK(plugpu_backend_driver_digits(nullptr) == std::string());
  CHECK(plugpu_backend_load(nullptr) == PLUGPU_INVALID_HANDLE);
  CHECK(plugpu_backend_device(cpu, 0, nullptr) == PLUGPU_INVALID_ARGUMENT);
  CHECK(plugpu_backend_get_info(cpu, nullptr) == PLUGPU_INVALID_ARGUMENT);
  CHECK(plugpu_backend_list(nullptr, 1, &count) == PLUGPU_INVALID_ARGUMENT);
  CHECK(plugpu_device_list(nullptr, 0, nullptr) == PLUGPU_INVALID_ARGUMENT);
}

TEST_CASE("a list fills no more than its capacity, and counts all") {
  std::array<plugpu_backend, 2> backends{};
  std::size_t count = 0;
  REQUIRE(plugpu_backend_list(backends.data(), 1, &count) == PLUGPU_OK);
  CHECK(count == 4);
  CHECK(backends.front() == plugpu_backend_get("cpu"));
  CHECK(backends.back() == nullptr);
}

TEST_CASE("only the backend that is asked for is opened, and loading starts no driver") {
  const std::string acme = install_plugin("acme");
  const std::string bolt = install_plugin("bolt");
  LogCatcher log;
  CHECK(listed_backend_names() == "acme bolt cpu cuda hip opencl");
  CHECK(parsed("cpu:0") == "cpu:0");
  CHECK(times_opened(acme) == 0);
  CHECK_FALSE(is_mapped_here("plugpu-cuda"));
  CHECK_FALSE(is_mapped_here("plugpu-hip"));

  CHECK(plugpu_backend_load(plugpu_backend_get("acme")) == PLUGPU_OK);
  CHECK(plugpu_backend_is_accelerator(plugpu_backend_get("acme")) == 1);
  CHECK(log.count("acme entry") == 1);
  CHECK(log.count("acme start") == 0);
  CHECK(times_opened(bolt) == 0);
}

TEST_CASE("each way for a driver to fail has its status and log level, and hides no other") {
  struct Case {
    const char* answer;
    const char* devices;
    const char* status;
    std::size_t warnings;
  };
  int number = 0;
  for (const Case& one : {Case{"35", "2", "no_driver", 0}, Case{"36", "2", "driver_too_old", 1},
                          Case{"37", "2", "no_device", 0}, Case{"38", "2", "not_permitted", 1},
                          Case{"39", "2", "init_failed", 1}, Case{"12345", "2", "init_failed", 1},
                          Case{"0", "0", "no_device", 0}, Case{"0", "-1", "bad_plugin", 1},
                          Case{"0", "4097", "bad_plugin", 1}, Case{"0", "4096", "ok", 0}}) {
    const std::string name = "b" + std::to_string(++number);
    INFO(name);
    install_plugin(name);
    REQUIRE(plugpu_plugins_rescan() == PLUGPU_OK);
    REQUIRE(plugpu_setting_set((name + "_status").c_str(), one.answer) == PLUGPU_OK);
    REQUIRE(plugpu_setting_set((name + "_devices").c_str(), one.devices) == PLUGPU_OK);
    LogCatcher log;
    CHECK(status_of(name) == one.status);
    CHECK(reason_of(name).empty() == (status_of(name) == "ok"));
    CHECK(log.count("", PLUGPU_LOG_WARNING) == one.warnings);
    CHECK(log.count(name + " start") == 1);
  }
  CHECK(parsed("b10:4095") == "b10:4095");
}

TEST_CASE("a missing plugin is a warning, given once") {
  LogCatcher log;
  CHECK(status_of("nobody") == "no_plugin");
  CHECK(status_of("nobody") == "no_plugin");
  CHECK(log.count("nobody is unavailable (no_plugin)", PLUGPU_LOG_WARNING) == 1);
}

TEST_CASE("a call that needs a device fails with the backend's status, words and code") {
  install_plugin("acme");
  set_env("PLUGPU_ACME_STATUS", std::to_string(PLUGPU_DRIVER_TOO_OLD));
  plugpu_backend acme = plugpu_backend_get("acme");
  plugpu_device device = nullptr;
  CHECK(plugpu_backend_device(acme, 0, &device) == PLUGPU_DRIVER_TOO_OLD);
  CHECK(plugpu_last_error()->vendor_code == 77);
  CHECK_SAYS(last_message(), "the driver said no");
  CHECK(plugpu_backend_driver_digits(acme) == std::string("130"));
  CHECK(plugpu_backend_runtime_digits(acme) == std::string("124"));
}

TEST_CASE("an index out of range names the devices there are") {
  install_plugin("acme");
  plugpu_device device = nullptr;
  for (const std::int32_t index : {-1, 2, INT32_MAX, INT32_MIN}) {
    CHECK(plugpu_backend_device(plugpu_backend_get("acme"), index, &device) ==
          PLUGPU_INVALID_DEVICE);
    CHECK_SAYS(last_message(), "acme:0, acme:1");
  }
  CHECK(device == nullptr);
}

TEST_CASE("an older, shorter table and a newer, longer one both load") {
  install_plugin("acme-older");
  install_plugin("bolt-newer");
  CHECK(parsed("acme:1") == "acme:1");
  CHECK(parsed("bolt:1") == "bolt:1");
}

TEST_CASE("an exception from a plugin's start is that backend's failure") {
  install_plugin("acme-throw_in_start");
  CHECK(status_of("acme") == "init_failed");
  CHECK_SAYS(reason_of("acme"), "out of cheese");
}

TEST_CASE("an extension that lacks an entry is dropped, and the plugin is kept") {
  install_plugin("acme-empty_extension");
  LogCatcher log;
  CHECK(status_of("acme") == "ok");
  CHECK(log.count("plugpu.fill/1", PLUGPU_LOG_WARNING) == 1);
}

TEST_CASE("a host reaches a plugin's extension by name, without starting its driver") {
  install_plugin("acme");
  LogCatcher log;
  plugpu_backend acme = plugpu_backend_get("acme");
  const void* table = nullptr;
  plugpu_instance* instance = nullptr;
  CHECK(plugpu_backend_extension(acme, "acme.other/1", &table, &instance) == PLUGPU_UNSUPPORTED);
  REQUIRE(plugpu_backend_extension(acme, PLUGPU_EXT_DIAGNOSIS, &table, &instance) == PLUGPU_OK);
  CHECK(static_cast<const plugpu_ext_diagnosis*>(table)->examine != nullptr);
  CHECK(log.count("acme start") == 0);
}

TEST_CASE("a plugin's wrong answers are mended or refused") {
  install_plugin("acme-wrong_answers");
  set_env("PLUGPU_BACKENDS", "acme");
  CHECK_SAYS(parsed("acme"), "says that device 99 is current");

  plugpu_device device = nullptr;
  plugpu_device_info info{};
  info.struct_size = sizeof info;
  REQUIRE(plugpu_device_parse("acme:0", &device) == PLUGPU_OK);
  REQUIRE(plugpu_device_get_info(device, &info) == PLUGPU_OK);
  CHECK(std::string(info.name).size() == sizeof info.name - 1);
  CHECK_FALSE(has_control_characters(info.name));

  plugpu_memory_info memory{};
  memory.struct_size = sizeof memory;
  REQUIRE(plugpu_device_memory_info(device, &memory) == PLUGPU_OK);
  CHECK(memory.free == memory.total);

  REQUIRE(plugpu_device_parse("acme:1", &device) == PLUGPU_OK);
  CHECK(plugpu_device_get_info(device, &info) == PLUGPU_VENDOR_ERROR);
  CHECK_SAYS(last_message(), "priorities");
}

TEST_CASE("the library's version is that of its headers") {
  CHECK(plugpu_version() == PLUGPU_VERSION);
  CHECK_SAYS(built("TEST_CORE_LIBRARY"), std::string(".so.") + plugpu_version_string());
}

}  // namespace
}  // namespace plugpu::test

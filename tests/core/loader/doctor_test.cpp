#include <cstddef>

#include "core/loader/fixture.hpp"

namespace plugpu::test {
namespace {

TEST_CASE("the doctor gives each entry that is named like a plugin a verdict") {
  const std::string broken = install_plugin("acme-abort_in_entry");
  const std::string good = install_plugin("acme-good");
  const std::string spare = install_plugin("acme");
  const std::string later_folder = make_subfolder("later");
  const std::string elsewhere = install_plugin("acme", later_folder);
  set_env("PLUGPU_PLUGIN_PATH", plugin_folder() + ":" + later_folder);
  write_file(plugin_folder() + "/README", "");
  write_file(plugin_folder() + "/libother.so", "");
  set_env("PLUGPU_BACKENDS", "acme");
  std::vector<std::pair<std::string, const char*>> misnamed{
      {"plugpu-acme.so.1", "end in .so"}, {"plugpu-Acme.so", "must match"},
      {"plugpu-.so", "must match"},       {"plugpu-\x1b\xff.so", "must match"},
      {"plugpu-gpu.so", "reserved"},      {"libplugpu-rocm-6.so", "reserved"}};
  for (auto& [name, reason] : misnamed) {
    name = write_file(plugin_folder() + "/" + name, "");
  }

  const DoctorReport report;
  CHECK(report.plugin(broken).verdict == std::string("rejected"));
  CHECK(report.plugin(good).verdict == std::string("loaded"));
  CHECK(report.plugin(good).version == std::string("7.1"));
  CHECK(report.plugin(spare).verdict == std::string("shadowed"));
  CHECK_SAYS(report.plugin(spare).reason, good);
  CHECK_SAYS(report.plugin(spare).fix, "remove the other");
  CHECK_SAYS(report.plugin(elsewhere).fix, "put its folder first");
  for (const auto& [path, reason] : misnamed) {
    CHECK(report.plugin(path).verdict == std::string("ignored"));
    CHECK_SAYS(report.plugin(path).reason, reason);
    CHECK_FALSE(has_control_characters(report.plugin(path).backend));
  }
  for (const plugpu_plugin_row& row : report.plugins) {
    CHECK_SAYS(row.path, "plugpu-");
  }
  CHECK(report.backend("acme").path == good);
  CHECK(path_of("acme") == good);
}

TEST_CASE("the doctor loads nothing into its caller, even with the probe off") {
  const std::string plugin = install_plugin("acme");
  install_plugin("bolt-abort_in_constructor");
  set_env("PLUGPU_BACKENDS", "acme,bolt,cpu");
  set_env("PLUGPU_PROBE", "off");
  const DoctorReport report;
  CHECK(report.backend("acme").device_count == 2);
  CHECK(report.backend("cpu").status == PLUGPU_OK);
  CHECK(report.backend("bolt").status == PLUGPU_BAD_PLUGIN);
  CHECK(report.backend("cuda").status == PLUGPU_DISABLED);
  CHECK_SAYS(report.notes, "PLUGPU_PROBE is off");
  CHECK_FALSE(is_mapped_here(plugin));
  CHECK_FALSE(is_mapped_here("plugpu-cpu"));
}

TEST_CASE(
    "the doctor passes on a plugin's libraries, variables and versions after a failed start") {
  install_plugin("acme");
  set_env("PLUGPU_BACKENDS", "acme");
  set_env("PLUGPU_ACME_STATUS", std::to_string(PLUGPU_DRIVER_TOO_OLD));
  const DoctorReport report;
  const plugpu_backend_row& acme = report.backend("acme");
  CHECK(acme.status == PLUGPU_DRIVER_TOO_OLD);
  CHECK(acme.reason == std::string("the driver said no"));
  CHECK_SAYS(acme.fix, "Update the driver");
  CHECK(acme.driver_major == 13);
  CHECK(acme.runtime_minor == 4);
  REQUIRE(report.libraries.size() == 2);
  CHECK(report.libraries.front().path == std::string("/opt/libacme.so.1"));
  CHECK(report.libraries.front().detail == std::string("1.2"));
  CHECK(report.libraries.back().path == std::string());
  CHECK(report.variable("ACME_VISIBLE").effect == std::string("hides 1"));
  CHECK(report.variable("ACME_VISIBLE").value == std::string("\\x1b[2J\"\\x0a\\xff"));
}

TEST_CASE("the doctor survives a driver or a diagnosis that crashes, and keeps what it learned") {
  const std::string acme = install_plugin("acme-segv_in_start");
  install_plugin("bolt-abort_in_diagnosis");
  set_env("PLUGPU_BACKENDS", "acme,bolt");
  const DoctorReport report;
  CHECK(report.backend("acme").status == PLUGPU_INIT_FAILED);
  CHECK_SAYS(report.plugin(acme).reason, "its driver crashed with SIGSEGV");
  CHECK_SAYS(report.notes, "PLUGPU_PROBE=driver");
  CHECK(report.backend("bolt").status == PLUGPU_OK);
  CHECK(report.libraries.size() == 2);
  CHECK_SAYS(report.notes, "The bolt plugin did not finish");
}

TEST_CASE("the doctor says what plugpu's own variables hide, and which are wrong") {
  set_env("PLUGPU_BACKENDS", "cpu");
  set_env("PLUGPU_DEVISE", "gpu");
  set_env("PLUGPU_THREADS", "many");
  const DoctorReport report;
  CHECK(report.variable("PLUGPU_BACKENDS").effect == std::string("hides cuda, hip, opencl"));
  CHECK_SAYS(report.variable("PLUGPU_DEVISE").effect, "no such setting");
  CHECK_SAYS(report.variable("PLUGPU_THREADS").effect, "a bad value");
}

TEST_CASE("a report checks its handle, its indices and the size of a row") {
  set_env("PLUGPU_BACKENDS", "nobody");
  const DoctorReport report;
  plugpu_folder_row row{};
  CHECK(plugpu_report_folder(report.handle, 0, &row) == PLUGPU_INVALID_ARGUMENT);
  row.struct_size = offsetof(plugpu_folder_row, origin);
  CHECK(plugpu_report_folder(report.handle, 1, &row) == PLUGPU_INVALID_ARGUMENT);
  REQUIRE(plugpu_report_folder(report.handle, 0, &row) == PLUGPU_OK);
  CHECK(row.path != nullptr);
  CHECK(row.origin == nullptr);
  CHECK(plugpu_report_destroy(report.handle) == PLUGPU_OK);
  CHECK(plugpu_report_folder(report.handle, 0, &row) == PLUGPU_INVALID_HANDLE);
  CHECK(plugpu_report_destroy(report.handle) == PLUGPU_INVALID_HANDLE);
  CHECK(plugpu_report_destroy(nullptr) == PLUGPU_OK);
}

}  // namespace
}  // namespace plugpu::test

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "core/loader/fixture.hpp"
#include "support/emulator.hpp"
#include "support/mount.hpp"

namespace plugpu::test {
namespace {

// Runs moved-host on a copy of the core that it opens by a relative path, and gives its output.
std::string run_moved_installation(const std::string& tree) {
  write_file(tree + "/lib/libplugpu.so.1", read_file(built("TEST_CORE_LIBRARY")));
  install_plugin("acme", tree + "/lib/plugpu");
  REQUIRE(chdir(tree.c_str()) == 0);
  set_env("PLUGPU_LOG", "warning");
  return run_moved_host("lib/libplugpu.so.1");
}

TEST_CASE("the host's folders come first, then the variable's, then the installation's") {
  const std::string first = make_subfolder("first");
  const std::string second = make_subfolder("second");
  const std::string from_first = install_plugin("acme", first);
  install_plugin("acme", second);
  const std::string from_second = install_plugin("bolt", second);
  install_plugin("bolt");
  const std::string own_cpu = install_plugin("cpu");
  REQUIRE(plugpu_plugins_add_folder(first.c_str()) == PLUGPU_OK);
  REQUIRE(plugpu_plugins_add_folder(second.c_str()) == PLUGPU_OK);
  CHECK(path_of("acme") == from_first);
  CHECK(path_of("bolt") == from_second);
  CHECK(path_of("cpu") == own_cpu);
}

TEST_CASE("within a folder the first name wins, and a lib prefix or a variant is allowed") {
  const std::string later = install_plugin("acme-b");
  const std::string earlier = install_plugin("acme-a");
  const std::string prefixed = plugin_folder() + "/libplugpu-bolt.so";
  REQUIRE(rename(install_plugin("bolt").c_str(), prefixed.c_str()) == 0);
  CHECK(path_of("acme") == earlier);
  CHECK(path_of("bolt") == prefixed);
  CHECK(times_opened(later) == 0);
}

TEST_CASE("a rejected file gives way to the next, with a warning") {
  write_file(plugin_folder() + "/plugpu-cpu-a.so", "junk");
  install_plugin("cpu-abort_in_constructor");
  install_plugin("cpu-null_entry");
  LogCatcher log;
  CHECK(status_of("cpu") == "ok");
  CHECK_FALSE(contains(path_of("cpu"), plugin_folder()));
  CHECK(log.count("rejected", PLUGPU_LOG_WARNING) == 3);
}

TEST_CASE("a program that runs under another ID than its caller's ignores the variable's folders") {
  if (geteuid() != 0) {
    skip("only root may change its group");
  }
  skip_under_emulator("runs in a namespace with one group");
  const std::string core = built("TEST_CORE_LIBRARY");
  install_plugin("acme");
  CHECK_SAYS(run_moved_host(core, getgid()), "2 devices");
  CHECK_SAYS(run_moved_host(core, getgid() + 1), "0 devices");
}

TEST_CASE("a plugin never comes from the working directory") {
  const std::string here = make_subfolder("here");
  const std::string plugin = install_plugin("acme", here);
  install_plugin("acme", make_subfolder("here/plugpu"));
  REQUIRE(chdir(here.c_str()) == 0);
  set_env("PLUGPU_PLUGIN_PATH", ":.: :plugpu:./:../here:");
  CHECK(status_of("acme") == "no_plugin");
  CHECK_SAYS(reason_of("acme"), "it is relative");
  CHECK(plugpu_plugins_add_folder(".") == PLUGPU_INVALID_ARGUMENT);
  CHECK(plugpu_plugins_add_folder("") == PLUGPU_INVALID_ARGUMENT);
  CHECK(plugpu_plugins_add_folder(nullptr) == PLUGPU_INVALID_ARGUMENT);
  CHECK(times_opened(plugin) == 0);
}

TEST_CASE("any path that Linux allows works") {
  const std::string odd = make_subfolder("a b\n\xff\x1b'\"{}%s$HOME\xc3\xa9 ");
  const std::string with_colon = make_subfolder("a:b/" + std::string(255, 'x'));
  const std::string padded = make_subfolder("padded");
  const std::string acme = install_plugin("acme", odd);
  const std::string bolt = install_plugin("bolt-\n\xfe", with_colon);
  const std::string cog = install_plugin("cog", padded);
  set_env("PLUGPU_PLUGIN_PATH", odd + ":  " + padded + "/ \t");
  REQUIRE(plugpu_plugins_add_folder(with_colon.c_str()) == PLUGPU_OK);
  CHECK(path_of("acme") == acme);
  CHECK(path_of("bolt") == bolt);
  CHECK(path_of("cog") == cog);
  CHECK_FALSE(has_control_characters(reason_of("absent")));
}

TEST_CASE("a bad entry of the search path is skipped, with its reason kept") {
  const std::string plugin = install_plugin("acme");
  const std::string fifo = scratch_folder() + "/fifo";
  const std::string loop = scratch_folder() + "/loop";
  REQUIRE(mkfifo(fifo.c_str(), S_IRWXU) == 0);
  REQUIRE(symlink(loop.c_str(), loop.c_str()) == 0);
  set_env("PLUGPU_BACKENDS", "acme");
  set_env("PLUGPU_PLUGIN_PATH", scratch_folder() + "/absent:" + fifo + ":" + loop + ":/" +
                                    std::string(5000, 'x') + ":" + plugin_folder());
  CHECK(path_of("acme") == plugin);
  const DoctorReport report;
  std::vector<std::string> reasons{"No such file", "Not a directory", "symbolic links", "too long"};
  REQUIRE(report.folders.size() == reasons.size() + 2);
  for (std::size_t index = 0; index < reasons.size(); ++index) {
    CHECK(report.folders[index].searched == 0);
    CHECK_SAYS(report.folders[index].reason, reasons[index]);
  }
  CHECK(report.folders.back().searched == 1);
  CHECK(report.folders.back().origin == std::string("installation"));
}

TEST_CASE("a plugin that is reached twice gives its devices once, and is tried once") {
  const std::string good = install_plugin("acme");
  const std::string bad = install_plugin("bolt-abort_in_entry");
  const std::string other = make_subfolder("other");
  const std::string same = scratch_folder() + "/same";
  REQUIRE(symlink(plugin_folder().c_str(), same.c_str()) == 0);
  REQUIRE(symlink(good.c_str(), (other + "/plugpu-acme.so").c_str()) == 0);
  REQUIRE(symlink(good.c_str(), (other + "/plugpu-cog.so").c_str()) == 0);
  REQUIRE(link(bad.c_str(), (other + "/plugpu-bolt-abort_in_entry.so").c_str()) == 0);
  set_env("PLUGPU_PLUGIN_PATH", plugin_folder() + ":" + same + ":" + other);
  set_env("PLUGPU_BACKENDS", "acme,bolt,cog");
  CHECK(listed_devices(plugpu_device_list) == "acme:0 acme:1");
  CHECK(times_opened(bad) + times_opened(other + "/plugpu-bolt-abort_in_entry.so") == 1);
  CHECK_SAYS(DoctorReport().folders.at(1).reason, "the same folder");
}

TEST_CASE("one library under two names is entered once, even with no probe") {
  set_env("PLUGPU_PROBE", "off");
  const std::string plugin = install_plugin("acme");
  REQUIRE(link(plugin.c_str(), (plugin_folder() + "/plugpu-bolt.so").c_str()) == 0);
  LogCatcher log;
  CHECK(status_of("acme") == "ok");
  CHECK_SAYS(reason_of("bolt"), "the same library as " + plugin);
  CHECK(log.count("acme entry") == 1);
}

TEST_CASE("an installation's own plugins are trusted as far as the core beside them") {
  const std::string tree = make_subfolder("tree");
  const std::string core =
      write_file(tree + "/lib/libplugpu.so.1", read_file(built("TEST_CORE_LIBRARY")));
  const std::string probe =
      write_file(tree + "/lib/plugpu/plugpu-probe", read_file(built("TEST_PROBE")));
  const std::string plugin = install_plugin("acme", tree + "/lib/plugpu");
  const auto set_mode = [](const std::string& path, mode_t mode) {
    REQUIRE(chmod(path.c_str(), mode) == 0);
  };
  for (const std::string& path : {plugin, probe, tree + "/lib/plugpu"}) {
    set_mode(path, 0777);
  }
  CHECK_SAYS(run_moved_host(core), "0 devices");

  const std::string loaded_and_probed = "2 devices from " + plugin + "\nnote: none";
  for (const std::string& open : {core, tree + "/lib", tree}) {
    set_mode(open, 0777);
    CHECK_SAYS(run_moved_host(core), loaded_and_probed);
    set_mode(open, 0755);
  }
  set_mode(tree + "/lib", 01777);
  CHECK_SAYS(run_moved_host(core), "0 devices");

  set_mode(core, 0777);
  set_mode(install_plugin("acme"), 0777);
  CHECK_SAYS(run_moved_host(core), loaded_and_probed);
}

TEST_CASE("a world-writable folder with the sticky bit may hold the user's own plugin") {
  install_plugin("acme");
  REQUIRE(chmod(plugin_folder().c_str(), 01777) == 0);
  CHECK(status_of("acme") == "ok");
}

TEST_CASE("a folder with too many plugin files is refused whole, and the limit is stated") {
  constexpr int limit = 256;
  const std::string plugin = install_plugin("acme");
  for (int index = 0; index < limit; ++index) {
    write_file(plugin_folder() + "/plugpu-x" + std::to_string(index) + ".so", "");
  }
  CHECK(listed_backend_names() == "cpu cuda hip opencl");
  CHECK_SAYS(reason_of("acme"), "limit of 256 plugin files");
  CHECK(status_of("cpu") == "ok");
  REQUIRE(unlink((plugin_folder() + "/plugpu-x0.so").c_str()) == 0);
  REQUIRE(plugpu_plugins_rescan() == PLUGPU_OK);
  CHECK(path_of("acme") == plugin);
}

TEST_CASE("a folder with too many entries of any kind is refused whole, and the limit is stated") {
  constexpr int limit = 65'536;
  mount_empty(plugin_folder());  // In memory, which keeps this quick.
  const std::string plugin = install_plugin("acme");
  int made = 0;
  while (made < limit &&
         mknod((plugin_folder() + "/" + std::to_string(made)).c_str(), S_IFREG | S_IRUSR, 0) == 0) {
    ++made;
  }
  REQUIRE(made == limit);
  CHECK_SAYS(reason_of("acme"), "limit of 65536 entries");
  CHECK(status_of("cpu") == "ok");
  REQUIRE(unlink((plugin_folder() + "/0").c_str()) == 0);
  REQUIRE(plugpu_plugins_rescan() == PLUGPU_OK);
  CHECK(path_of("acme") == plugin);
}

TEST_CASE("a rescan finds new and mended files, and takes nothing away") {
  write_file(plugin_folder() + "/plugpu-bolt.so", "half");
  const std::string cog = install_plugin("cog");
  plugpu_backend acme = plugpu_backend_get("acme");
  CHECK(status_of("acme") == "no_plugin");
  CHECK(status_of("bolt") == "bad_plugin");
  CHECK(status_of("cog") == "ok");
  const char* old_reason = plugpu_backend_why_unavailable(acme);

  install_plugin("acme");
  install_plugin("bolt");
  REQUIRE(unlink(cog.c_str()) == 0);
  CHECK(status_of("acme") == "no_plugin");
  REQUIRE(plugpu_plugins_rescan() == PLUGPU_OK);
  CHECK(plugpu_backend_device_count(acme) == 2);
  CHECK(status_of("bolt") == "ok");
  CHECK(path_of("cog") == cog);
  CHECK(listed_backend_names() == "acme bolt cog cpu cuda hip opencl");
  CHECK_SAYS(old_reason, "there is no plugpu-acme.so");
}

TEST_CASE("a moved core finds its plugins and its probe, after the host has changed directory") {
  const std::string tree = make_subfolder("moved here");
  write_file(tree + "/lib/plugpu/plugpu-probe", read_file(built("TEST_PROBE")));
  CHECK(run_moved_installation(tree) ==
        "2 devices from " + tree + "/lib/plugpu/plugpu-acme.so\nnote: none\n");
}

TEST_CASE("without a working probe a plugin is loaded directly, and the log and doctor say so") {
  for (const std::string probe : {"", "not a program", "#!/bin/sh\nexit 0\n"}) {
    const std::string tree = make_subfolder("tree" + std::to_string(probe.size()));
    if (!probe.empty()) {
      write_file(tree + "/lib/plugpu/plugpu-probe", probe);
    }
    const std::string output = run_moved_installation(tree);
    CHECK_SAYS(output, "2 devices from " + tree);
    CHECK_SAYS(output, "plugpu warning: no probe could be started");
    CHECK_SAYS(output, "note: No probe could be started");
    CHECK(times_opened(tree + "/lib/plugpu/plugpu-acme.so") == 1);
  }
}

}  // namespace
}  // namespace plugpu::test

#include <elf.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <cstring>

#include "core/loader/fixture.hpp"
#include "support/emulator.hpp"
#include "support/mount.hpp"

namespace plugpu::test {
namespace {

// Each bad file is the only one for a backend of its own, in a folder of its own.
class BadFiles {
 public:
  // A path at which the caller puts a file that is to be rejected with `reason`.
  std::string expect(const std::string& reason, const std::string& quirk = "x") {
    const std::string backend = "bad" + std::to_string(files_.size());
    const std::string folder = make_subfolder(backend);
    search_path_ += folder + ":";
    allowed_ += "," + backend;
    files_.push_back({backend, folder + "/plugpu-" + backend + "-" + quirk + ".so", reason});
    return files_.back().path;
  }

  std::string expect_bytes(const std::string& reason, const std::string& bytes) {
    return write_file(expect(reason), bytes);
  }

  void expect_quirk(const std::string& reason, const std::string& quirk) {
    write_file(expect(reason, quirk), whole);
  }

  template <typename Field>
  void expect_patch(const std::string& reason, std::size_t offset, Field value) {
    std::string bytes = whole;
    std::memcpy(&bytes.at(offset), &value, sizeof value);
    expect_bytes(reason, bytes);
  }

  void check_all() const {
    set_env("PLUGPU_PLUGIN_PATH", search_path_);
    set_env("PLUGPU_BACKENDS", allowed_);
    REQUIRE(plugpu_plugins_rescan() == PLUGPU_OK);
    const DoctorReport report;
    for (const auto& [backend, path, reason] : files_) {
      INFO(path << " should be rejected for: " << reason);
      CHECK(status_of(backend) == "bad_plugin");
      CHECK_SAYS(reason_of(backend), reason);
      CHECK_FALSE(is_mapped_here(path));
      const plugpu_plugin_row& row = report.plugin(path);
      CHECK(row.verdict == std::string("rejected"));
      CHECK(row.backend == backend);
      CHECK_SAYS(row.reason, reason);
      CHECK_FALSE(has_control_characters(row.reason));
      CHECK(*row.fix != '\0');
    }
    CHECK(listed_devices(plugpu_device_list) == "cpu:0");
    check_that_cpu_works();
  }

  const std::string whole = read_file(built("TEST_QUIRKY_PLUGIN"));

 private:
  static void check_that_cpu_works() {
    plugpu_device cpu = nullptr;
    REQUIRE(plugpu_device_default(&cpu) == PLUGPU_OK);
    constexpr std::array legs{3.0F, 4.0F};
    void* memory = nullptr;
    double length = 0;
    REQUIRE(plugpu_memory_allocate_from(cpu, legs.data(), sizeof legs, &memory) == PLUGPU_OK);
    CHECK(plugpu_norm_f32(cpu, static_cast<float*>(memory), legs.size(), &length) == PLUGPU_OK);
    CHECK(length == 5);
    CHECK(plugpu_memory_free(memory) == PLUGPU_OK);
  }

  struct Expectation {
    std::string backend;
    std::string path;
    std::string reason;
  };

  std::vector<Expectation> files_;
  std::string search_path_;
  std::string allowed_ = "cpu";
};

std::string folder_of(const std::string& path) {
  return path.substr(0, path.rfind('/'));
}

TEST_CASE("an entry that is no regular file is rejected, and says what it is") {
  BadFiles bad;
  REQUIRE(mkdir(bad.expect("a directory").c_str(), S_IRWXU) == 0);
  REQUIRE(mkfifo(bad.expect("a FIFO").c_str(), S_IRWXU) == 0);
  REQUIRE(mknod(bad.expect("a socket").c_str(), S_IFSOCK | S_IRWXU, 0) == 0);
  REQUIRE(symlink("/dev/zero", bad.expect("a device").c_str()) == 0);
  REQUIRE(symlink("nowhere", bad.expect("dangling").c_str()) == 0);
  const std::string loop = bad.expect("in a loop");
  REQUIRE(symlink(loop.c_str(), loop.c_str()) == 0);
  bad.check_all();
}

TEST_CASE("a sound plugin on a file system that is mounted noexec is rejected") {
  skip_under_emulator("maps no code as executable");
  BadFiles bad;
  const std::string path = bad.expect("cannot be mapped into memory");
  mount_empty(folder_of(path), MS_NOEXEC);
  write_file(path, bad.whole);
  bad.check_all();
  CHECK_SAYS(DoctorReport().plugin(path).fix, "noexec");
}

TEST_CASE("a file that is no shared library for this machine is rejected, and says what it is") {
  BadFiles bad;
  bad.expect_bytes("is empty", "");
  bad.expect_bytes("not an ELF library: it starts with \"<html>\\x0a", "<html>\n404</html>");
  bad.expect_bytes("Git LFS", "version https://git-lfs.github.com/spec/v1\n");
  bad.expect_bytes("static archive", "!<arch>\n");
  bad.expect_bytes("Windows", "MZ\x90");
  bad.expect_bytes("macOS", "\xcf\xfa\xed\xfe");
  bad.expect_bytes("an executable", read_file(built("TEST_PROBE")));
  bad.expect_patch("an object file", offsetof(Elf64_Ehdr, e_type), Elf64_Half{ET_REL});
  bad.expect_patch("wrong architecture: it is 32-bit", EI_CLASS, char{ELFCLASS32});
  bad.expect_patch("byte order", EI_DATA, char{ELFDATA2MSB});
  bad.expect_patch("wrong architecture: it is for s390", offsetof(Elf64_Ehdr, e_machine),
                   Elf64_Half{EM_S390});
  bad.expect_patch("OS ABI", EI_OSABI, char{ELFOSABI_FREEBSD});
  bad.check_all();
}

TEST_CASE("a damaged or half-copied file is rejected before it is mapped, even with no probe") {
  set_env("PLUGPU_PROBE", "off");
  BadFiles bad;
  const std::size_t size = bad.whole.size();
  constexpr std::size_t page = 4096;
  bad.expect_bytes("ends at byte 20 but its ELF headers need 64", bad.whole.substr(0, 20));
  bad.expect_bytes("ends at byte 100 but its program headers", bad.whole.substr(0, 100));
  bad.expect_bytes("ends at byte 4096 but its segments need", bad.whole.substr(0, page));
  bad.expect_bytes("truncated", bad.whole.substr(0, size - 1));
  bad.expect_bytes("ends in zeros", bad.whole.substr(0, page) + std::string(size - page, '\0'));
  bad.expect_bytes("starts with zeros", std::string(size, '\0'));
  bad.expect_patch("program headers need", offsetof(Elf64_Ehdr, e_phoff), UINT64_MAX - 8);
  bad.expect_patch("impossible size or count", offsetof(Elf64_Ehdr, e_phnum), Elf64_Half{0xffff});
  bad.expect_patch("no dynamic section", offsetof(Elf64_Ehdr, e_phnum), Elf64_Half{1});
  bad.check_all();
}

TEST_CASE("a plugin that other users could have replaced is rejected") {
  skip_under_emulator("runs in a namespace with one user");
  BadFiles bad;
  REQUIRE(chmod(bad.expect_bytes("the file is world-writable", bad.whole).c_str(), 0666) == 0);
  const std::string in_open_folder = bad.expect_bytes("without the sticky bit", bad.whole);
  REQUIRE(chmod(folder_of(in_open_folder).c_str(), 0777) == 0);

  const std::string under_open_folder = install_plugin("acme", make_subfolder("open/closed"));
  REQUIRE(chmod(make_subfolder("open").c_str(), 0777) == 0);
  REQUIRE(symlink(under_open_folder.c_str(), bad.expect("/open is world-writable").c_str()) == 0);

  const std::string open_link = bad.expect("without the sticky bit");
  REQUIRE(symlink(install_plugin("acme", make_subfolder("safe")).c_str(), open_link.c_str()) == 0);
  REQUIRE(chmod(folder_of(open_link).c_str(), 0777) == 0);

  if (geteuid() == 0) {
    const std::string planted = bad.expect_bytes("belongs to user 1", bad.whole);
    REQUIRE(chown(planted.c_str(), 1, 1) == 0);
    REQUIRE(chmod(folder_of(planted).c_str(), 01777) == 0);
  } else {
    REQUIRE(chmod(bad.expect_bytes("Permission denied", bad.whole).c_str(), 0) == 0);
  }
  bad.check_all();
}

TEST_CASE("a plugin whose dependency is missing, cut short or too old is rejected by its name") {
  BadFiles bad;
  const std::string needy = read_file(built("TEST_NEEDY_PLUGIN"));
  const std::string needed = read_file(built("TEST_NEEDED_LIBRARY"));
  const auto with_dependency = [&](const std::string& reason, const std::string& bytes) {
    write_file(folder_of(bad.expect_bytes(reason, needy)) + "/libneeded.so", bytes);
  };
  unsetenv("LD_LIBRARY_PATH");  // Meson points it at the whole dependency.
  bad.expect_bytes("missing dependency: it needs libneeded.so", needy);
  // The emulator runs the sysroot's glibc, which sees the cut before it maps the file.
  with_dependency(under_emulator()
                      ? "libneeded.so: ELF load command past end of file"
                      : "on the truncated file " + make_subfolder("bad1") + "/libneeded.so",
                  needed.substr(0, 4096));
  with_dependency("libneeded.so: file too short", "");
  std::string renamed = needed;
  for (std::size_t at = 0; (at = renamed.find("needed_function")) != std::string::npos;) {
    renamed[at] = 'w';
  }
  with_dependency("undefined symbol: needed_function", renamed);
  bad.expect_bytes("does not export the symbol plugpu_plugin_entry", needed);
  bad.check_all();
}

TEST_CASE("a plugin that would kill the host while it loads is rejected") {
  BadFiles bad;
  bad.expect_quirk("SIGABRT (aborted) while being loaded", "abort_in_constructor");
  bad.expect_quirk("SIGSEGV", "segv_in_constructor");
  bad.expect_quirk("illegal instruction", "sigill_in_constructor");
  bad.expect_quirk("it exited with status", "exit_in_constructor");
  bad.expect_quirk("out of cheese", "throw_in_constructor");
  bad.expect_quirk("exited with status 1", "close_in_constructor");
  bad.expect_quirk("SIGSEGV (segmentation fault) in its entry function", "segv_in_entry");
  bad.expect_quirk("exited with status 0 in its entry function", "exit_in_entry");
  bad.expect_quirk("threw an exception (out of cheese)", "throw_in_entry");
  bad.expect_quirk("SIGABRT", "abort_in_extension");
  bad.expect_quirk("SIGSEGV", "wild_name");
  bad.check_all();
}

TEST_CASE("a plugin that would hang the host is rejected at the deadline") {
  REQUIRE(status_of("cpu") == "ok");  // Before the deadline is too short for a busy machine.
  set_env("PLUGPU_PROBE_TIMEOUT", "0.1");
  BadFiles bad;
  bad.expect_quirk("timed out after 0.1 s", "hang_in_constructor");
  bad.expect_quirk("timed out", "hang_in_entry");
  bad.expect_quirk("timed out", "stop_in_constructor");
  bad.expect_quirk("timed out", "flood_in_constructor");
  bad.check_all();
}

TEST_CASE("a plugin with a bad table is rejected, and told what is wrong with it") {
  BadFiles bad;
  bad.expect_quirk("its entry function failed: no licence", "refuses");
  bad.expect_quirk("null table", "null_table");
  bad.expect_quirk("ABI version 2.0", "next_major");
  bad.expect_quirk("struct_size is 0", "no_size");
  bad.expect_quirk("bytes) and lacks required entries: copy", "cut_table");
  bad.expect_quirk("lacks required entries: stream_wait", "null_entry");
  bad.expect_quirk("lacks required entries: restore_device", "half_pair");
  bad.expect_quirk("has no name", "no_name");
  bad.expect_quirk("names the backend \"\\x1b[2J", "other_name");
  bad.check_all();
}

}  // namespace
}  // namespace plugpu::test

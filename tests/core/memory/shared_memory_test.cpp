#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <filesystem>

#include "core/fixture.hpp"
#include "support/emulator.hpp"
#include "support/sharing.hpp"

namespace plugpu::test {
namespace {

std::ptrdiff_t open_file_count() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

// A handle with the contents of `fd`, after `change` has had its way with them.
template <class Change>
int altered_handle(int fd, Change change) {
  Line::Message contents = Line(fd).receive();
  close(fd);
  change(contents);
  const auto [sender, handle] = Line::pair();
  sender.send(contents.text, contents.fds);
  close(sender.socket);
  return handle.socket;
}

void check_refused(int fd, Status status, const std::string& words) {
  const Error error = error_of([&] { SharedWords::import_fd(cpu_device(), fd); });
  INFO(error.what());
  CHECK(error.status() == status);
  CHECK(contains(error.what(), words));
}

template <class Change>
void check_altered(const SharedWords& words, Status status, const char* expected, Change change) {
  const std::ptrdiff_t files = open_file_count();
  const int fd = altered_handle(words.export_fd(), change);
  check_refused(fd, status, expected);
  close(fd);
  CHECK(open_file_count() == files);
}

TEST_CASE("two processes take turns on one CPU buffer") {
  check_taking_turns("cpu:0");
}

TEST_CASE("two processes take turns on one buffer of the fake") {
  start_fake();
  check_taking_turns("fake:1");
}

TEST_CASE("CPU memory can be imported after its exporter has exited") {
  check_exporter_that_has_gone("cpu:0");
}

TEST_CASE("a wait on the CPU fails when the exporter is killed, and the memory stays") {
  check_exporter_that_is_killed("cpu:0");
}

TEST_CASE("an exporter on the CPU goes on when the importer is killed") {
  check_importer_that_goes("cpu:0", Going::is_killed);
}

TEST_CASE("an importer on the CPU can exit while its stream waits") {
  check_importer_that_goes("cpu:0", Going::exits);
}

TEST_CASE("an inherited descriptor can be imported twice, and an import exported again") {
  set_env("PLUGPU_CPU_DEVICES", "2");
  auto words = SharedWords::shareable(cpu_device(), few_words);
  const int fd = words.export_fd();
  CHECK(fcntl(fd, F_GETFD) == FD_CLOEXEC);
  Partner partner([&](const Line&) {
    const Device other = Device::parse("cpu:1");
    const auto first = SharedWords::import_fd(other, fd);
    const auto second = SharedWords::import_fd(other, fd);
    auto third = SharedWords::import_fd(other, second.export_fd());
    fill(third, pattern);
    ensure(all_are(first.to_vector(), pattern), "all are one");
  });
  partner.finish();
  CHECK(all_are(words.to_vector(), pattern));
}

TEST_CASE("a descriptor that is not exported memory is refused, with the reason") {
  const auto words = SharedWords::shareable(cpu_device(), few_words);
  constexpr Status refused = Status::invalid_handle;
  check_refused(-1, refused, "not open");
  check_refused(999, refused, "not open");
  check_refused(open("/dev/null", O_RDONLY), refused, "not one that plugpu exported");
  check_refused(memfd_create("other", 0), refused, "not one that plugpu exported");
  check_refused(Event::shareable(cpu_device()).export_fd(), refused, "stands for an event");
  CHECK(status_of([&] { Event::import_fd(cpu_device(), words.export_fd()); }) == refused);

  const auto [sender, receiver] = Line::pair();
  check_refused(receiver.socket, refused, "is empty");
  sender.send("the program's own");
  check_refused(receiver.socket, refused, "not one that plugpu exported");
  CHECK(receiver.receive().text == "the program's own");

  const int was_read = words.export_fd();
  CHECK(!Line(was_read).receive().text.empty());
  check_refused(was_read, refused, "has read from it");
}

TEST_CASE("a damaged handle is refused, and leaves no file open") {
  const auto words = SharedWords::shareable(cpu_device(), few_words);
  using Contents = Line::Message;
  const auto check_damage = [&](Status status, const char* expected, auto change) {
    check_altered(words, status, expected, change);
  };
  const auto replace_file = [](int file) {
    return [file](Contents& contents) { dup2(file, contents.fds.front()); };
  };
  constexpr Status refused = Status::invalid_handle;
  constexpr std::size_t format_at = 8;
  constexpr std::size_t size_at = 16;
  check_damage(refused, "damaged", [](Contents& contents) { contents.text.pop_back(); });
  check_damage(refused, "damaged", [](Contents& contents) { contents.text += 'x'; });
  check_damage(refused, "damaged", [](Contents& contents) {
    close(contents.fds.front());
    contents.fds.clear();
  });
  check_damage(refused, "that size", [](Contents& contents) { contents.text[size_at + 3] = 1; });
  check_damage(Status::unsupported, "later",
               [](Contents& contents) { ++contents.text[format_at]; });
  check_damage(refused, "sealed", replace_file(open("/dev/zero", O_RDWR)));
  const int can_shrink = memfd_create("other", 0);
  REQUIRE(ftruncate(can_shrink, words.size_bytes()) == 0);
  check_damage(refused, "sealed", replace_file(can_shrink));

  const Event event = Event::shareable(cpu_device());
  for (const std::size_t file : {0, 1}) {
    const int fd = altered_handle(
        event.export_fd(), [&](Contents& contents) { dup2(can_shrink, contents.fds[file]); });
    CHECK(status_of([&] { Event::import_fd(cpu_device(), fd); }) == refused);
  }
}

TEST_CASE("a handle with too many descriptors is refused, and leaves none open") {
  skip_under_emulator("leaks the descriptors that do not fit a received message");
  const auto words = SharedWords::shareable(cpu_device(), few_words);
  check_altered(words, Status::invalid_handle, "damaged", [](Line::Message& contents) {
    contents.fds.insert(contents.fds.end(), {dup(1), dup(1), dup(1)});
  });
}

TEST_CASE("memory of another backend or device is refused, by name") {
  const Backend fake = start_fake().backend();
  const auto words = SharedWords::shareable(fake.device(1), few_words);
  const int fd = words.export_fd();
  check_refused(fd, Status::wrong_device, fake.device(1).uuid());
  CHECK(status_of([&] { SharedWords::import_fd(fake.device(0), fd); }) == Status::wrong_device);
  CHECK(status_of([&] { Buffer<std::array<char, 3>>::import_fd(fake.device(1), fd); }) ==
        Status::invalid_argument);
}

TEST_CASE("only the start of live shareable memory can be exported") {
  const Device lacking = start_fake("sharing").backend().device(0);
  CHECK(status_of([&] { SharedWords::shareable(lacking, 1); }) == Status::unsupported);
  CHECK(status_of([] { SharedWords::shareable(cpu_device(), 0); }) == Status::invalid_argument);
  const SharedWords cached(cpu_device(), few_words);
  auto words = SharedWords::shareable(cpu_device(), few_words);
  int fd = -1;
  CHECK(plugpu_memory_export_fd(cached.data(), &fd) == PLUGPU_INVALID_HANDLE);
  CHECK(plugpu_memory_export_fd(words.data() + 1, &fd) == PLUGPU_INVALID_HANDLE);
  CHECK(plugpu_memory_export_fd(words.data(), nullptr) == PLUGPU_INVALID_ARGUMENT);
  const void* freed = words.data();
  words.reset();
  CHECK(plugpu_memory_export_fd(freed, &fd) == PLUGPU_INVALID_HANDLE);
  CHECK(fd == -1);
}

TEST_CASE("shared memory is checked like any other") {
  const Backend fake = start_fake().backend();
  auto words = SharedWords::shareable(fake.device(0), few_words);
  std::uint32_t* first = words.data();
  using View = BufferView<std::uint32_t>;
  CHECK(status_of([&] { fill(View(fake.device(0), first + 1, few_words), 0); }) ==
        Status::invalid_argument);
  CHECK(status_of([&] { fill(View(fake.device(1), first, 1), 0); }) == Status::wrong_device);
  CHECK(status_of([&] { copy(words, std::span(first, few_words)); }) == Status::wrong_device);
  CHECK(plugpu_memory_free_async(first + 1) == PLUGPU_INVALID_HANDLE);

  const Gate gate(fake.device(0).current_stream());
  words.reset();
  CHECK(status_of([&] { fill(View(fake.device(0), first, 1), 0); }) == Status::invalid_handle);
  CHECK(plugpu_memory_free_async(first) == PLUGPU_INVALID_HANDLE);
}

TEST_CASE("shared memory is unmapped only after its queued work, and leaves no file open") {
  const testing::Fake fake = start_fake();
  const Device device = fake.backend().device(0);
  const Stream stream(device);
  SharedWords result(device, few_words);
  const std::ptrdiff_t files = open_file_count();
  auto words = SharedWords::shareable(device, few_words);
  const int fd = words.export_fd();
  auto imported = SharedWords::import_fd(device, fd);
  close(fd);
  fill(words, pattern);
  words.synchronize_and_reset();
  CHECK(eventually([&] { return device.synchronize(), fake.count("sharing_detach") == 1; }));

  const StreamGuard on_stream(stream);
  Gate gate(stream);
  copy(result, imported);
  imported.reset();
  device.default_stream().synchronize();
  CHECK(fake.count("sharing_detach") == 1);
  gate.open();
  CHECK(all_are(result.to_vector(), pattern));
  device.trim();
  CHECK(fake.count("sharing_detach") == 2);
  CHECK(open_file_count() == files);
}

TEST_CASE("a DLPack tensor keeps shared memory mapped") {
  const testing::Fake fake = start_fake();
  const Device device = fake.backend().device(1);
  auto words = SharedWords::shareable(device, few_words);
  fill(words, pattern);
  ImportedTensor tensor(to_dlpack(words));
  words.reset();
  device.trim();
  CHECK(fake.count("sharing_detach") == 0);
  CHECK(tensor.device() == device);
  CHECK(all_are(tensor.view<std::uint32_t>().to_vector(), pattern));
  tensor = {};
  device.trim();
  CHECK(fake.count("sharing_detach") == 1);
}

TEST_CASE("shareable memory takes the room of the cache, and then runs out") {
  set_env("PLUGPU_FAKE_MEMORY", std::to_string(64 * mib));
  const Device device = start_fake().backend().device(0);
  Buffer<std::byte>(device, 40 * mib).reset();
  const auto shared = Buffer<std::byte>::shareable(device, 40 * mib);
  for (const std::size_t size : {40 * mib, SIZE_MAX}) {
    CHECK(status_of([&] { Buffer<std::byte>::shareable(device, size); }) == Status::out_of_memory);
  }
  CHECK(status_of([] { Buffer<std::byte>::shareable(cpu_device(), SIZE_MAX); }) ==
        Status::out_of_memory);
}

TEST_CASE("a process that may have no more files gets errors from sharing, and no signal") {
  if (under_sanitizer) {
    skip("a sanitizer opens files of its own");
  }
  const auto words = SharedWords::shareable(cpu_device(), few_words);
  const int fd = words.export_fd();
  for (const auto resource : {RLIMIT_FSIZE, RLIMIT_NOFILE}) {
    Partner partner([&](const Line&) {
      const rlimit none{0, 0};
      setrlimit(resource, &none);
      const auto runs_out = [](auto call) { return status_of(call) == Status::out_of_memory; };
      ensure(runs_out([] { SharedWords::shareable(cpu_device(), 1); }), "no memory");
      ensure(runs_out([] { Event::shareable(cpu_device()); }), "no event");
      if (resource == RLIMIT_NOFILE) {
        ensure(runs_out([&] { return words.export_fd(); }), "no export");
        ensure(runs_out([&] { SharedWords::import_fd(cpu_device(), fd); }), "no import");
      }
    });
    partner.finish();
  }
}

}  // namespace
}  // namespace plugpu::test

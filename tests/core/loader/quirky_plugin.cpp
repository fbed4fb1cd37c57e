// A plugin that takes its name and its one quirk from the name of its file: a copy called
// plugpu-acme-abort_in_entry.so is the backend acme, and aborts in its entry function. So one build
// gives every kind of plugin that the loader must cope with. It has devices, but does no work.
//
// Its settings are <name>_devices, <name>_status (of `start`) and <name>_calls (a backend that
// `start` asks for). <name>_alignment and <name>_no_uuid bend its devices' facts. <name>_cards
// has two characters for each device: the first letter of the backend whose card it is, which is
// also its maker, or - for a CPU; and its index there.
//
// It logs "<name> entry" and "<name> start", and appends the number of each
// process that opens it to <its file>.opened.

#include <dlfcn.h>
#include <fcntl.h>
#include <plugpu/abi/ext/diagnosis.h>
#include <plugpu/abi/ext/fill.h>
#include <plugpu/abi/plugin.h>
#include <plugpu/plugpu.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <string>

#include "../../stand_ins/linger.hpp"

namespace {

constexpr const char* hostile_text = "\x1b[2J\"\n\xff";

const plugpu_host* core;
std::array<char, 256> name;
std::array<char, 256> quirk;
thread_local std::int32_t current_device = 0;

struct LongerTable {
  plugpu_plugin known;
  std::array<std::uintptr_t, 16> later;
} longer;

bool has_quirk(const std::string& wanted) {
  return wanted == quirk.data();
}

void fail_as_told(const std::string& place) {
  const auto told = [&](const char* fault) { return has_quirk(fault + ("_in_" + place)); };
  if (told("abort")) {
    std::abort();
  } else if (told("segv")) {
    raise(SIGSEGV);
  } else if (told("sigill")) {
    raise(SIGILL);
  } else if (told("exit")) {
    std::exit(0);
  } else if (told("throw")) {
    throw std::runtime_error("out of cheese");
  } else if (told("close")) {
    for (int descriptor = 0; descriptor < 64; ++descriptor) {
      close(descriptor);
    }
  } else if (told("stop")) {
    raise(SIGSTOP);
  } else if (told("linger")) {
    plugpu::test::linger_in_library();
  }
  while (told("flood")) {
    std::puts(hostile_text);
  }
  if (told("spawn") && fork() == 0) {
    setsid();
  } else if (!told("hang")) {
    return;
  }
  std::signal(SIGTERM, SIG_IGN);
  while (true) {
    pause();
  }
}

[[gnu::constructor]] void construct() {
  Dl_info self{};
  dladdr(&longer, &self);
  std::sscanf(std::strstr(std::strrchr(self.dli_fname, '/'), "plugpu-"),
              "plugpu-%255[^-.]-%255[^.]", name.data(), quirk.data());
  const int marks = open((std::string(self.dli_fname) + ".opened").c_str(),
                         O_WRONLY | O_CREAT | O_APPEND, S_IRUSR | S_IWUSR);
  dprintf(marks, "%d\n", getpid());
  close(marks);
  while (has_quirk("wait_in_constructor") &&
         access((std::string(self.dli_fname) + ".opened").c_str(), F_OK) == 0) {
    usleep(1000);
  }
  fail_as_told("constructor");
}

const char* own_setting(const char* suffix) {
  return core->setting((name.data() + std::string(suffix)).c_str());
}

std::int32_t own_number(const char* suffix, std::int32_t usual) {
  const char* text = own_setting(suffix);
  return text != nullptr ? std::stoi(text) : usual;
}

void announce(const std::string& step) {
  core->log(PLUGPU_LOG_INFO, (name.data() + (" " + step)).c_str());
}

// The probe has no core to call.
void call_core_about(const char* backend) {
  const auto get =
      reinterpret_cast<decltype(&plugpu_backend_get)>(dlsym(RTLD_DEFAULT, "plugpu_backend_get"));
  const auto status = reinterpret_cast<decltype(&plugpu_backend_status)>(
      dlsym(RTLD_DEFAULT, "plugpu_backend_status"));
  if (get != nullptr && backend != nullptr) {
    announce("saw " + std::to_string(status(get(backend))));
  }
}

plugpu_status start(plugpu_instance* /*instance*/, std::int32_t* count, plugpu_error* error) {
  announce("start");
  fail_as_told("start");
  call_core_about(own_setting("_calls"));
  *count = own_number("_devices", 2);
  const plugpu_status status = own_number("_status", PLUGPU_OK);
  if (status != PLUGPU_OK) {
    error->vendor_code = 77;
    std::strcpy(error->message, "the driver said no");
  }
  return status;
}

plugpu_status backend_info(plugpu_instance* /*instance*/, plugpu_backend_info* info,
                           plugpu_error* /*error*/) {
  info->driver_major = 13;
  info->runtime_major = 12;
  info->runtime_minor = 4;
  info->pci_vendor = static_cast<unsigned char>(name.front());
  return PLUGPU_OK;
}

plugpu_status device_info(plugpu_instance* /*instance*/, std::int32_t device,
                          plugpu_device_info* info, plugpu_error* /*error*/) {
  unsigned letter = static_cast<unsigned char>(name.front());
  if (const char* cards = own_setting("_cards")) {
    const std::string card(cards, 2 * static_cast<std::size_t>(device), 2);
    letter = static_cast<unsigned char>(card.front());
    device = card.back() - '0';
    info->kind = letter == '-' ? PLUGPU_DEVICE_KIND_CPU : PLUGPU_DEVICE_KIND_GPU;
    info->pci_vendor = letter;
  }
  std::snprintf(info->uuid, sizeof info->uuid, "GPU-%08x-abcd-%04x", letter, device);
  std::snprintf(info->pci_address, sizeof info->pci_address, "0000:%02x:%02x.0", letter, device);
  if (own_setting("_no_uuid") != nullptr) {
    info->uuid[0] = '\0';
  }
  info->alignment = own_number("_alignment", 0);
  if (has_quirk("wrong_answers")) {
    std::memset(info->name, 'x', sizeof info->name);
    std::memcpy(info->name, hostile_text, std::strlen(hostile_text));
    info->lowest_priority = device;
  }
  return PLUGPU_OK;
}

// Device 1 has most, and a later name has more than an earlier one. Device 2 cannot tell.
plugpu_status memory_info(plugpu_instance* /*instance*/, std::int32_t device,
                          std::uint32_t /*flags*/, plugpu_memory_info* info,
                          plugpu_error* /*error*/) {
  info->total = 1000;
  info->free = has_quirk("wrong_answers") ? 5000 : (device == 1 ? name.front() : 1);
  if (has_quirk("portable")) {
    info->total += device;
    info->free = PLUGPU_UNKNOWN_SIZE;
    return PLUGPU_OK;
  }
  return device == 2 ? PLUGPU_DEVICE_LOST : PLUGPU_OK;
}

plugpu_status get_device(plugpu_instance* /*instance*/, std::int32_t* device,
                         plugpu_error* /*error*/) {
  *device = has_quirk("wrong_answers") ? 99 : current_device;
  return PLUGPU_OK;
}

plugpu_status set_device(plugpu_instance* /*instance*/, std::int32_t device,
                         plugpu_error* /*error*/) {
  current_device = device;
  return PLUGPU_OK;
}

plugpu_status examine(plugpu_instance* /*instance*/, void (*report)(void*, const plugpu_finding*),
                      void* user, plugpu_error* /*error*/) {
  constexpr std::uint32_t size = sizeof(plugpu_finding);
  for (const plugpu_finding& finding : {
           plugpu_finding{size, PLUGPU_FINDING_LIBRARY, "libacme.so.1", "/opt/libacme.so.1", "1.2"},
           plugpu_finding{size, PLUGPU_FINDING_LIBRARY, "libabsent.so", nullptr, nullptr},
           plugpu_finding{size, PLUGPU_FINDING_VARIABLE, "ACME_VISIBLE", hostile_text, "hides 1"},
       }) {
    report(user, &finding);
  }
  fail_as_told("diagnosis");
  return PLUGPU_OK;
}

const void* extension(plugpu_instance* /*instance*/, const char* wanted) {
  static constexpr plugpu_ext_diagnosis diagnosis{sizeof diagnosis, 0, examine};
  static constexpr plugpu_ext_fill no_fill{sizeof no_fill, 0, nullptr};
  fail_as_told("extension");
  if (has_quirk("empty_extension") && std::strcmp(wanted, PLUGPU_EXT_FILL) == 0) {
    return &no_fill;
  }
  return std::strcmp(wanted, PLUGPU_EXT_DIAGNOSIS) == 0 ? &diagnosis : nullptr;
}

template <typename... Entries>
void make_unsupported(Entries&... entries) {
  ((entries = [](auto...) -> plugpu_status { return PLUGPU_UNSUPPORTED; }), ...);
}

void fill_table(plugpu_plugin& t) {
  t.struct_size = sizeof t;
  t.abi_major = PLUGPU_ABI_MAJOR;
  t.name = name.data();
  t.version = "7.1";
  t.flags = has_quirk("no_gpu") ? PLUGPU_PLUGIN_SURVIVES_FORK : PLUGPU_PLUGIN_ACCELERATOR;
  t.extension = extension;
  t.start = start;
  t.backend_info = backend_info;
  t.device_info = device_info;
  t.memory_info = memory_info;
  t.get_device = get_device;
  t.set_device = set_device;
  make_unsupported(t.device_synchronize, t.stream_create, t.stream_destroy, t.stream_query,
                   t.stream_synchronize, t.stream_wait, t.event_create, t.event_destroy,
                   t.event_record, t.event_query, t.event_synchronize, t.allocate, t.deallocate,
                   t.copy);
}

void bend_table(plugpu_plugin& t) {
  if (has_quirk("next_major")) {
    ++t.abi_major;
  } else if (has_quirk("no_size")) {
    t.struct_size = 0;
  } else if (has_quirk("cut_table")) {
    t.struct_size = offsetof(plugpu_plugin, copy) + 4;
  } else if (has_quirk("older")) {
    t.struct_size = offsetof(plugpu_plugin, seed);
  } else if (has_quirk("newer")) {
    t.struct_size = sizeof longer;
    t.abi_minor = PLUGPU_ABI_MINOR + 9;
    longer.later.fill(1);
  } else if (has_quirk("portable")) {
    t.flags = PLUGPU_PLUGIN_PORTABLE;
  } else if (has_quirk("null_entry")) {
    t.stream_wait = nullptr;
  } else if (has_quirk("half_pair")) {
    make_unsupported(t.exchange_device);
  } else if (has_quirk("no_name")) {
    t.name = nullptr;
  } else if (has_quirk("other_name")) {
    t.name = hostile_text;
  } else if (has_quirk("wild_name")) {
    t.name = reinterpret_cast<const char*>(sizeof t);
  }
}

}  // namespace

plugpu_status plugpu_plugin_entry(const plugpu_host* host, const plugpu_plugin** table,
                                  plugpu_error* error) {
  core = host;
  announce("entry");
  fail_as_told("entry");
  if (has_quirk("calls_back")) {
    call_core_about(name.data());
    call_core_about("cpu");
  }
  if (has_quirk("refuses")) {
    std::memset(error->message, 'x', sizeof error->message);
    std::memcpy(error->message, "no licence", std::strlen("no licence"));
    return PLUGPU_INIT_FAILED;
  }
  fill_table(longer.known);
  bend_table(longer.known);
  *table = has_quirk("null_table") ? nullptr : &longer.known;
  return PLUGPU_OK;
}

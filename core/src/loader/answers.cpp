// What a plugin says of itself and its devices, checked before anything relies on it.

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>
#include <span>

#include "base/sized.hpp"
#include "base/text.hpp"
#include "loader/loading.hpp"
#include "loader/registry.hpp"

namespace plugpu::core {
namespace {

// Threads that race each ask, and the first answer stands.
template <typename Record>
const Record& keep_first_answer(std::atomic<const Record*>& slot, Record answer) {
  answer.struct_size = sizeof(Record);
  auto made = std::make_unique<const Record>(answer);
  const Record* earlier = nullptr;
  return slot.compare_exchange_strong(earlier, made.get()) ? *made.release() : *earlier;
}

// Leaves the field printable and terminated, whatever the plugin put there.
void mend_text_field(std::span<char> field) {
  std::string text = printable({field.data(), strnlen(field.data(), field.size())});
  text.resize(std::min(text.size(), field.size() - 1));
  while (printable(text) != text) {
    text.pop_back();  // The cut went through a character.
  }
  std::fill(std::copy(text.begin(), text.end(), field.begin()), field.end(), '\0');
}

plugpu_device_kind kind_by_flags(const Backend& backend) {
  if (backend.has(PLUGPU_PLUGIN_ACCELERATOR)) {
    return PLUGPU_DEVICE_KIND_GPU;
  }
  return backend.has(PLUGPU_PLUGIN_HOST_MEMORY) ? PLUGPU_DEVICE_KIND_CPU : PLUGPU_DEVICE_KIND_OTHER;
}

void settle_allocation_rules(const Device& device, plugpu_device_info& info) {
  constexpr std::uint64_t least_alignment = 256;
  constexpr std::uint64_t most_alignment = 65'536;
  if (info.alignment > most_alignment ||
      (info.alignment != 0 && !std::has_single_bit(info.alignment))) {
    fail(PLUGPU_VENDOR_ERROR,
         "the plugin gives {} the alignment {}, which is no power of two up to {}", device.id,
         info.alignment, most_alignment);
  }
  info.alignment = std::max(info.alignment, least_alignment);
  if (info.max_allocation >= info.alignment) {
    info.max_allocation -= info.max_allocation % info.alignment;
  }
}

}  // namespace

const plugpu_backend_info& backend_info(Backend& backend) {
  using Stage = BackendLoading::Stage;
  BackendLoading& loading = *backend.loading;
  if (const plugpu_backend_info* known = loading.info.load()) {
    return *known;
  }
  const Unavailable* why = start_backend(backend);
  const Stage stage = loading.stage.load();
  if (why != nullptr && stage != Stage::no_devices && stage != Stage::unsafe) {
    throw_unavailable(backend, *why);
  }
  auto info = make_record<plugpu_backend_info>();
  if (backend.table.backend_info != nullptr && stage != Stage::unsafe) {
    call(backend, "backend_info", backend.table.backend_info, &info);
  }
  for (std::int32_t* number :
       {&info.driver_major, &info.driver_minor, &info.runtime_major, &info.runtime_minor}) {
    *number = std::max(*number, 0);
  }
  return keep_first_answer(loading.info, info);
}

const plugpu_device_info& device_info(const Device& device) {
  auto& slot = device.backend->loading->device_infos[device.index];
  if (const plugpu_device_info* known = slot.load(std::memory_order_acquire)) {
    return *known;
  }
  auto info = make_record<plugpu_device_info>();
  call_on(device, "device_info", device.backend->table.device_info, &info);
  if (info.lowest_priority > 0 || info.highest_priority < 0) {
    fail(PLUGPU_VENDOR_ERROR, "the plugin gives {} the stream priorities {} to {}, which omit 0",
         device.id, info.lowest_priority, info.highest_priority);
  }
  settle_allocation_rules(device, info);
  if (info.kind == 0) {
    info.kind = kind_by_flags(*device.backend);
  }
  mend_text_field(info.name);
  mend_text_field(info.uuid);
  mend_text_field(info.pci_address);
  mend_text_field(info.architecture);
  mend_text_field(info.languages);
  mend_text_field(info.binaries);
  mend_text_field(info.target);
  // ABI 1.0 knew one language, and had no way to say so.
  if (device.backend->table.abi_minor == 0 && device.backend->ext.module.compile != nullptr) {
    constexpr std::string_view cuda = "cuda";
    cuda.copy(info.languages, cuda.size());
  }
  return keep_first_answer(slot, info);
}

plugpu_memory_info memory_info(const Device& device, std::uint32_t flags) {
  auto info = make_record<plugpu_memory_info>();
  call_on(device, "memory_info", device.backend->table.memory_info, flags, &info);
  info.struct_size = sizeof info;
  if (info.free != PLUGPU_UNKNOWN_SIZE) {
    info.free = std::min(info.free, info.total);
  }
  return info;
}

}  // namespace plugpu::core

#include "loader/gpu_numbers.hpp"

#include <algorithm>
#include <memory>
#include <optional>

#include "diagnostics/attempt.hpp"
#include "loader/device_text.hpp"
#include "loader/loading.hpp"
#include "loader/registry.hpp"

namespace plugpu::core {
namespace {

struct Card {
  Device* device;
  std::string uuid;
  std::optional<PciAddress> address;
};

// What one backend adds to the numbers. The list only grows at its end, and is never freed.
struct NumberedBackend {
  Backend* backend = nullptr;
  std::vector<Card> cards;
  std::atomic<NumberedBackend*> next{nullptr};
};

constinit std::atomic<NumberedBackend*> first_numbered{nullptr};

bool is_portable(const Backend& backend) {
  return backend.has(PLUGPU_PLUGIN_PORTABLE);
}

bool is_native(Backend& backend) {
  return load_plugin(backend) == nullptr && backend.has(PLUGPU_PLUGIN_ACCELERATOR) &&
         !is_portable(backend);
}

// Two APIs may spell a card's UUID differently, so either match will do.
bool is_same_card(const Card& one, const Card& other) {
  return (!one.uuid.empty() && one.uuid == other.uuid) ||
         (one.address && one.address == other.address);
}

// A mask such as HIP_VISIBLE_DEVICES hides a card from its maker's backend alone.
bool has_native_backend(std::uint32_t maker) {
  return maker != 0 && std::ranges::any_of(listed_backends(), [&](Backend* backend) {
           if (!is_native(*backend)) {
             return false;
           }
           const Unavailable* why = start_backend(*backend);
           std::uint32_t its_maker = 0;
           if (why == nullptr || why->status == PLUGPU_NO_DEVICE ||
               why->status == PLUGPU_USED_AFTER_FORK) {
             attempt(PLUGPU_LOG_DEBUG, "asking for a backend's maker",
                     [&] { its_maker = backend_info(*backend).pci_vendor; });
           }
           return its_maker == maker;
         });
}

std::vector<Card> cards_of(const Backend& backend) {
  std::vector<Card> cards;
  for (Device& device : backend.devices) {
    const plugpu_device_info* info = nullptr;
    attempt(PLUGPU_LOG_DEBUG, "asking what a device is", [&] { info = &device_info(device); });
    if (info == nullptr) {
      if (!is_portable(backend)) {  // It must not shift the numbers of the others.
        cards.push_back({&device, "", std::nullopt});
      }
    } else if (info->kind == PLUGPU_DEVICE_KIND_GPU &&
               !(is_portable(backend) && has_native_backend(info->pci_vendor))) {
      cards.push_back({&device, uuid_key(info->uuid), parse_pci_address(info->pci_address)});
    }
  }
  return cards;
}

void give_numbers(Backend& backend) {
  std::vector<const NumberedBackend*> earlier;
  for (std::atomic<NumberedBackend*>* link = &first_numbered;;) {
    if (NumberedBackend* found = link->load()) {
      if (found->backend == &backend) {
        return;
      }
      earlier.push_back(found);
      link = &found->next;
      continue;
    }
    auto made = std::make_unique<NumberedBackend>();
    made->backend = &backend;
    for (const Card& card : cards_of(backend)) {
      const auto has_card = [&](const NumberedBackend* one) {
        return std::ranges::any_of(one->cards,
                                   [&](const Card& other) { return is_same_card(card, other); });
      };
      // In a maker's own backend, devices at one address are slices of a card, and each counts.
      if (!std::ranges::any_of(earlier, has_card) &&
          !(is_portable(backend) && has_card(made.get()))) {
        made->cards.push_back(card);
      }
    }
    if (NumberedBackend* none = nullptr; link->compare_exchange_strong(none, made.get())) {
      disown(made);
      return;
    }
  }
}

std::vector<Device*> gpus_so_far() {
  std::vector<Device*> gpus;
  for (const NumberedBackend* at = first_numbered.load(); at != nullptr; at = at->next.load()) {
    for (const Card& card : at->cards) {
      gpus.push_back(card.device);
    }
  }
  return gpus;
}

void number_native_gpus() {
  for (Backend* backend : listed_backends()) {
    if (is_native(*backend) && try_start(*backend)) {
      give_numbers(*backend);
    }
  }
}

}  // namespace

std::vector<Device*> preferred_gpus() {
  number_native_gpus();
  std::vector<Device*> gpus = gpus_so_far();
  if (gpus.empty() || is_portable(*gpus.front()->backend)) {
    return numbered_gpus();
  }
  std::erase_if(gpus, [](const Device* gpu) { return is_portable(*gpu->backend); });
  return gpus;
}

std::vector<Device*> numbered_gpus(std::size_t enough) {
  number_native_gpus();
  if (std::vector<Device*> gpus = gpus_so_far(); gpus.size() >= enough) {
    return gpus;
  }
  for (Backend* backend : listed_backends()) {
    if (load_plugin(*backend) == nullptr && is_portable(*backend) && try_start(*backend)) {
      give_numbers(*backend);
    }
  }
  return gpus_so_far();
}

}  // namespace plugpu::core

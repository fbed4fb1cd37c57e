#include <memory>
#include <optional>
#include <type_traits>

#include "api/objects.hpp"
#include "base/sized.hpp"
#include "diagnostics/attempt.hpp"
#include "interop/dlpack_device.hpp"
#include "interop/exported_tensor.hpp"
#include "interop/memory_handles.hpp"
#include "interop/tensor_layout.hpp"
#include "memory/access.hpp"
#include "memory/borrowed.hpp"
#include "runtime/deferred_release.hpp"

using namespace plugpu::core;

namespace {

struct ImportRecord {
  plugpu_tensor_info info{};  // Its shape is the producer's, which lasts until the deleter runs.
  std::shared_ptr<Borrowed> memory;
};

using TensorTable = HandleTable<plugpu_tensor, ImportRecord, HandleKind::tensor>;

template <typename Managed>
constexpr bool is_versioned = std::is_same_v<Managed, dlpack::Versioned>;

template <typename Managed>
struct ExportRecord {
  ExportRecord(Device& device, const plugpu_tensor_info& info, plugpu_stream consumer)
      : exported(device, info, consumer) {
    managed.tensor = exported.tensor();
    managed.context = this;
    managed.deleter = delete_managed;
  }

  static void delete_managed(typename Managed::Public* given) {
    auto* const ours = reinterpret_cast<Managed*>(given);
    release_entry("the deleter of a DLPack tensor", ours, [](Managed* self) {
      const std::unique_ptr<ExportRecord> record(static_cast<ExportRecord*>(self->context));
      attempt(PLUGPU_LOG_WARNING, "deleting a tensor",
              [&] { record->exported.outlast_consumer(); });
    });
  }

  ExportedTensor exported;
  Managed managed{};
};

void check_tensor_flags(std::uint32_t flags, std::uint32_t known) {
  if ((flags & ~known) != 0) {
    fail(PLUGPU_INVALID_ARGUMENT, "the flags {:#x} mean nothing here", flags & ~known);
  }
}

template <typename Managed>
void export_tensor(const plugpu_tensor_info* given, plugpu_stream consumer,
                   typename Managed::Public** managed) {
  auto*& result = required(managed, "managed");
  const plugpu_tensor_info info = read_record(given, "info");
  check_tensor_flags(info.flags, PLUGPU_TENSOR_READ_ONLY | PLUGPU_TENSOR_PADDED);
  if (!is_versioned<Managed> && info.flags != 0) {
    fail(PLUGPU_UNSUPPORTED,
         "DLPack's legacy form cannot say that a tensor is read-only or padded. Use version 1.");
  }
  auto record = std::make_unique<ExportRecord<Managed>>(from_handle(info.device), info, consumer);
  if constexpr (is_versioned<Managed>) {
    record->managed.major = dlpack::major_version;
    record->managed.minor = dlpack::minor_version;
    record->managed.flags =
        ((info.flags & PLUGPU_TENSOR_READ_ONLY) != 0 ? dlpack::flag_read_only : 0) |
        ((info.flags & PLUGPU_TENSOR_PADDED) != 0 ? dlpack::flag_padded : 0);
  }
  result = reinterpret_cast<typename Managed::Public*>(&record.release()->managed);
}

std::uint32_t tensor_flags_of(const dlpack::Legacy& /*managed*/) {
  return 0;
}

std::uint32_t tensor_flags_of(const dlpack::Versioned& managed) {
  if (managed.major != dlpack::major_version) {
    fail(PLUGPU_UNSUPPORTED, "the tensor is of DLPack version {}.{}, and plugpu knows version {}",
         managed.major, managed.minor, dlpack::major_version);
  }
  return ((managed.flags & dlpack::flag_read_only) != 0 ? PLUGPU_TENSOR_READ_ONLY : 0) |
         ((managed.flags & dlpack::flag_padded) != 0 ? PLUGPU_TENSOR_PADDED : 0);
}

template <typename Managed>
struct TensorLoan {
  explicit TensorLoan(Managed& its_managed)
      : managed(reinterpret_cast<typename Managed::Public*>(&its_managed)),
        deleter(its_managed.deleter) {}

  static void give_back(void* self) {
    const std::unique_ptr<TensorLoan> loan(static_cast<TensorLoan*>(self));
    loan->adopted.reset();
    if (loan->deleter != nullptr) {
      loan->deleter(loan->managed);
    }
  }

  typename Managed::Public* managed;
  decltype(Managed::deleter) deleter;  // Without one, the tensor may be gone by then.
  std::optional<AdoptedMemory> adopted;
};

template <typename Managed>
void import_tensor(void* given, plugpu_device expected, std::uint32_t allowed,
                   plugpu_tensor* tensor) {
  plugpu_tensor& result = required(tensor, "tensor");
  Managed& managed = required(static_cast<Managed*>(given), "managed");
  check_tensor_flags(allowed, PLUGPU_TENSOR_READ_ONLY);
  const std::uint32_t flags = tensor_flags_of(managed);
  if ((flags & ~allowed & PLUGPU_TENSOR_READ_ONLY) != 0) {
    fail(
        PLUGPU_INVALID_ARGUMENT,
        "the tensor is read-only. Import it with PLUGPU_TENSOR_READ_ONLY, and do not write to it.");
  }
  release_some(Release::on_callers_thread);

  plugpu_tensor_info info = describe_tensor(managed.tensor, flags);
  const bool has_handle = managed.tensor.place.has_handles();
  Device* wanted = expected != nullptr ? &from_handle(expected) : nullptr;
  if (wanted == nullptr && !has_handle) {
    wanted = allocating_device(info.data);
  }
  Device& device = device_at_place(managed.tensor.place, wanted);
  info.device = to_handle(device);
  auto loan = std::make_unique<TensorLoan<Managed>>(managed);
  if (has_handle) {
    const std::uint64_t offset = managed.tensor.byte_offset;
    info.data =
        info.size != 0
            ? loan->adopted.emplace(device, managed.tensor.data, offset + info.size).data() + offset
            : nullptr;
  }
  const std::shared_ptr<Borrowed> memory = Borrowed::track(info.data, info.size);
  result = TensorTable::insert({info, memory});
  if (managed.deleter != nullptr || loan->adopted) {
    memory->give_back_with({TensorLoan<Managed>::give_back, loan.release()});
  }
}

}  // namespace

plugpu_status plugpu_device_to_dlpack(plugpu_device device, int32_t* type, int32_t* id) {
  return host_entry(__func__, [&] {
    int32_t& its_type = required(type, "type");
    int32_t& its_id = required(id, "id");
    const dlpack::Place place = dlpack_place(from_handle(device));
    its_type = place.type;
    its_id = place.id;
  });
}

plugpu_status plugpu_device_from_dlpack(int32_t type, int32_t id, plugpu_device* device) {
  return entry(__func__, [&] {
    required(device, "device") = to_handle(device_at_place({type, id}, nullptr));
  });
}

plugpu_status plugpu_dlpack_export(const plugpu_tensor_info* info, plugpu_stream consumer,
                                   DLManagedTensorVersioned** managed) {
  return entry(__func__, [&] { export_tensor<dlpack::Versioned>(info, consumer, managed); });
}

plugpu_status plugpu_dlpack_export_legacy(const plugpu_tensor_info* info, plugpu_stream consumer,
                                          DLManagedTensor** managed) {
  return entry(__func__, [&] { export_tensor<dlpack::Legacy>(info, consumer, managed); });
}

plugpu_status plugpu_dlpack_import(DLManagedTensorVersioned* managed, plugpu_device device,
                                   uint32_t flags, plugpu_tensor* tensor) {
  return entry(__func__, [&] { import_tensor<dlpack::Versioned>(managed, device, flags, tensor); });
}

plugpu_status plugpu_dlpack_import_legacy(DLManagedTensor* managed, plugpu_device device,
                                          uint32_t flags, plugpu_tensor* tensor) {
  return entry(__func__, [&] { import_tensor<dlpack::Legacy>(managed, device, flags, tensor); });
}

plugpu_status plugpu_tensor_get_info(plugpu_tensor tensor, plugpu_tensor_info* info) {
  return host_entry(__func__, [&] { write_record(info, TensorTable::at(tensor).info, "info"); });
}

plugpu_status plugpu_tensor_destroy(plugpu_tensor tensor) {
  return release_entry(__func__, tensor, [](plugpu_tensor handle) {
    TensorTable::take(handle);
    release_some(Release::on_callers_thread);
  });
}

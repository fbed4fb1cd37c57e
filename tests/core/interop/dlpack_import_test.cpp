#include <array>
#include <functional>
#include <optional>

#include "core/interop/fixtures.hpp"

namespace plugpu::test {
namespace {

template <class Managed>
void check_import() {
  Producer<Managed> producer({2, 2});
  producer.tensor.byte_offset = sizeof(float);
  {
    const ImportedTensor tensor(&producer.managed);
    CHECK(tensor.device() == Device::parse("cpu:0"));
    CHECK(tensor.shape() == producer.shape);
    CHECK(tensor.type() == DataType::of<float>());
    fill(tensor.view<float>(), 7.0F);
    tensor.device().synchronize();
    CHECK(producer.deletions == 0);
  }
  CHECK(producer.values == std::vector<float>{0, 7, 7, 7, 7, 0});
  CHECK(producer.deletions == 1);
}

// Why a tensor that `damage` has changed is refused.
std::string import_refusal(const std::function<void(Producer<>&)>& damage) {
  Producer producer;
  damage(producer);
  std::string refusal = refusal_of([&] { (void)ImportedTensor(&producer.managed); });
  CHECK(producer.deletions == (refusal.empty() ? 1 : 0));
  return refusal;
}

TEST_CASE("work on an imported tensor lands in the producer's memory") {
  check_import<DLManagedTensor>();
  check_import<DLManagedTensorVersioned>();
}

template <class T, class Other>
void check_crosses_as(std::uint8_t code, std::uint8_t bits) {
  Buffer<T> values(Device::parse("cpu:0"), 3);
  fill(values, 1.5);
  DLManagedTensorVersioned* managed = to_dlpack(values);
  const DLDataType type = managed->dl_tensor.dtype;
  CHECK((type.code == code && type.bits == bits && type.lanes == 1));
  const ImportedTensor tensor(managed);
  CHECK(static_cast<double>(tensor.view<const T>().to_vector().back()) == 1.5);
  CHECK(contains(refusal_of([&] { (void)tensor.view<Other>(); }), "another type"));
}

TEST_CASE("doubles and 16-bit values cross with their types, and are not taken for each other") {
  check_crosses_as<Float16, BFloat16>(kDLFloat, 16);
  check_crosses_as<BFloat16, Float16>(kDLBfloat, 16);
  check_crosses_as<double, std::int64_t>(kDLFloat, 64);
}

TEST_CASE("a bad tensor is refused with the reason, and stays the caller's") {
  const auto refuses = [](const char* reason, const std::function<void(Producer<>&)>& damage) {
    const std::string refusal = import_refusal(damage);
    INFO(refusal);
    CHECK(contains(refusal, reason));
  };
  refuses("version 2", [](auto& it) { it.managed.version.major = 2; });
  refuses("-1 dimensions", [](auto& it) { it.tensor.ndim = -1; });
  refuses("dimensions", [](auto& it) { it.tensor.ndim = INT32_MAX; });
  refuses("no shape", [](auto& it) { it.tensor.shape = nullptr; });
  refuses("negative", [](auto& it) { it.shape.back() = -3; });
  refuses("overflows", [](auto& it) { it.shape.back() = INT64_MAX / 2 + 1; });
  refuses("overflows", [](auto& it) { it.shape.back() = INT64_MAX / 4; });
  refuses("overflows", [](auto& it) { it.tensor.byte_offset = UINT64_MAX; });
  refuses("0 bits", [](auto& it) { it.tensor.dtype.bits = 0; });
  refuses("0 lanes", [](auto& it) { it.tensor.dtype.lanes = 0; });
  refuses("address 0x0", [](auto& it) { it.tensor.data = nullptr; });
  refuses("not aligned", [](auto& it) { it.tensor.byte_offset = 1; });
  refuses("device type 7", [](auto& it) { it.tensor.device.device_type = kDLVulkan; });

  plugpu_tensor tensor = nullptr;
  CHECK(plugpu_dlpack_import(nullptr, nullptr, 0, &tensor) == PLUGPU_INVALID_ARGUMENT);
  Producer producer;
  CHECK(plugpu_dlpack_import(&producer.managed, nullptr, 0, nullptr) == PLUGPU_INVALID_ARGUMENT);
  CHECK(plugpu_dlpack_import(&producer.managed, nullptr, 64, &tensor) == PLUGPU_INVALID_ARGUMENT);
  CHECK(producer.deletions == 0);
}

TEST_CASE("strides must be row-major, except along an axis that nothing steps along") {
  const auto refusal = [](std::array<std::int64_t, 2> shape, std::array<std::int64_t, 2> strides) {
    return import_refusal([&](auto& it) {
      it.tensor.shape = shape.data();
      it.tensor.strides = strides.data();
    });
  };
  CHECK(refusal({2, 3}, {3, 1}).empty());
  CHECK(refusal({1, 6}, {99, 1}).empty());
  CHECK(refusal({0, 6}, {-5, 5}).empty());
  CHECK(contains(refusal({2, 3}, {1, 2}), "not contiguous"));
  CHECK(contains(refusal({2, 3}, {0, 1}), "not contiguous"));
  CHECK(contains(refusal({1, 3}, {3, -1}), "not contiguous"));
}

TEST_CASE("a read-only tensor cannot be taken for writing") {
  Producer producer;
  producer.managed.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  plugpu_tensor handle = nullptr;
  CHECK(plugpu_dlpack_import(&producer.managed, nullptr, 0, &handle) == PLUGPU_INVALID_ARGUMENT);

  const ImportedTensor tensor(&producer.managed);
  CHECK(tensor.is_read_only());
  CHECK(norm(tensor.view<const float>()) == 0);
  CHECK(contains(refusal_of([&] { tensor.view<float>(); }), "read-only"));
}

TEST_CASE("a view must suit the tensor's type") {
  struct Pair {
    std::int16_t low;
    std::int16_t high;
  };
  Producer producer;
  const ImportedTensor tensor(&producer.managed);
  CHECK(tensor.view<Pair>().size() == 6);
  CHECK(tensor.view<std::byte>().size() == 24);
  CHECK(contains(refusal_of([&] { tensor.view<std::int32_t>(); }), "another type"));
  CHECK(contains(refusal_of([&] { tensor.view<std::array<Pair, 2>>(); }), "another type"));
}

TEST_CASE("elements of less than a byte are packed unless the producer says otherwise") {
  Producer producer;
  producer.tensor.dtype = {kDLInt, 4, 1};
  CHECK(ImportedTensor(&producer.managed).view<std::byte>().size() == 3);
  producer.managed.flags = DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED;
  CHECK(ImportedTensor(&producer.managed).view<std::byte>().size() == 6);
}

TEST_CASE("a tensor may have no deleter, and its handle is destroyed only once") {
  Producer producer;
  producer.managed.deleter = nullptr;
  plugpu_tensor tensor = nullptr;
  REQUIRE(plugpu_dlpack_import(&producer.managed, nullptr, 0, &tensor) == PLUGPU_OK);
  CHECK(plugpu_tensor_destroy(tensor) == PLUGPU_OK);
  CHECK(plugpu_tensor_destroy(tensor) == PLUGPU_INVALID_HANDLE);
  CHECK(plugpu_tensor_destroy(nullptr) == PLUGPU_OK);
}

TEST_CASE("DLPack's devices map to plugpu's and back") {
  set_env("PLUGPU_CPU_DEVICES", "2");
  const Backend cuda = simulated_cuda();
  const Backend hip = simulated_hip();
  CHECK(dlpack_device(cuda.device(1)) == DlpackDevice{kDLCUDA, 1});
  CHECK(dlpack_device(hip.device(1)) == DlpackDevice{kDLROCM, 1});
  CHECK(dlpack_device(Device::parse("cpu:1")) == DlpackDevice{kDLCPU, 0});
  CHECK(device_from_dlpack({kDLCUDA, 1}) == cuda.device(1));
  CHECK(device_from_dlpack({kDLCUDAManaged, 0}) == cuda.device(0));
  CHECK(device_from_dlpack({kDLROCM, 0}) == hip.device(0));
  CHECK(device_from_dlpack({kDLCUDAHost, 0}) == Device::parse("cpu:0"));
  CHECK(contains(refusal_of([] { device_from_dlpack({kDLCUDA, 2}); }), "invalid_device"));
  CHECK(contains(refusal_of([] { device_from_dlpack({0, 0}); }), "unsupported"));

  Producer producer;
  CHECK(contains(refusal_of([&] { ImportedTensor(&producer.managed, cuda.device(0)); }),
                 "wrong_device"));
  CHECK(ImportedTensor(&producer.managed, Device::parse("cpu:1")).device().index() == 1);
}

TEST_CASE("a buffer comes back to the CPU device that allocated it") {
  set_env("PLUGPU_CPU_DEVICES", "2");
  const Device second = Device::parse("cpu:1");
  auto buffer = Buffer<float>::from(second, {3.0F, 4.0F});
  const ImportedTensor tensor(to_dlpack(buffer));
  CHECK(tensor.device() == second);
  CHECK(norm(tensor.view<const float>()) == 5);
}

TEST_CASE("the producer's deleter waits for work on any stream, and runs on the host's thread") {
  const Device cpu = Device::parse("cpu");
  Producer producer;
  std::optional<ImportedTensor> tensor(std::in_place, &producer.managed);
  std::optional<Gate> gate;
  {
    const Stream elsewhere(cpu);
    const StreamGuard on_stream(elsewhere);
    gate.emplace(elsewhere);
    fill(tensor->view<float>(), 1.0F);
  }
  tensor.reset();
  cpu.default_stream().synchronize();
  CHECK(producer.deletions == 0);

  gate.reset();
  cpu.synchronize();
  CHECK(producer.deletions == 1);
  CHECK(producer.deleted_on == std::this_thread::get_id());
  CHECK(producer.values.back() == 1);
}

TEST_CASE("the producer's deleter waits for the host's own declared work") {
  const Stream stream(Device::parse("cpu"));
  Producer producer;
  Gate gate(stream);
  ImportedTensor(&producer.managed).view<float>().use_on(stream);
  CHECK(producer.deletions == 0);
  gate.open();
  stream.synchronize();
  CHECK(producer.deletions == 1);
}

TEST_CASE("a tensor that a host function owns is deleted on the host's thread") {
  const Stream stream(Device::parse("cpu"));
  Producer inside;
  Producer captured;
  stream.enqueue([first = ImportedTensor(&inside.managed),
                  second = ImportedTensor(&captured.managed)]() mutable { first = {}; });
  stream.synchronize();
  for (const Producer<>* producer : {&inside, &captured}) {
    CHECK(producer->deletions == 1);
    CHECK(producer->deleted_on == std::this_thread::get_id());
  }
}

TEST_CASE("a graph keeps the tensors that it uses") {
  const Device gpu = simulated_hip().device(0);
  const Stream stream(gpu);
  const StreamGuard on_stream(stream);
  Producer producer;
  producer.tensor.device = {kDLROCM, 0};
  // Device memory that is not plugpu's, as another runtime would have.
  const auto allocate = reinterpret_cast<int (*)(void**, std::size_t)>(
      dlsym(dlopen("libamdhip64.so.6", RTLD_NOW), "hipMalloc"));
  REQUIRE(allocate != nullptr);
  REQUIRE(allocate(&producer.tensor.data, 6 * sizeof(float)) == 0);

  Graph graph = Graph::capture(stream, [&] {
    const ImportedTensor tensor(&producer.managed);
    fill(tensor.view<float>(), 2.0F);
  });
  gpu.synchronize();
  CHECK(producer.deletions == 0);
  graph.launch();
  CHECK(BufferView(gpu, static_cast<float*>(producer.tensor.data), 6).to_vector().back() == 2);
  graph = {};
  gpu.synchronize();
  CHECK(producer.deletions == 1);
}

TEST_CASE("each graph keeps every import of the bytes that it uses") {
  const Device cpu = Device::parse("cpu");
  const Stream stream(cpu);
  const StreamGuard on_stream(stream);
  Producer producer;
  const auto import_and_fill = [&] { fill(ImportedTensor(&producer.managed).view<float>(), 1.0F); };
  Graph first = Graph::capture(stream, [&] {
    import_and_fill();
    const ImportedTensor unused(&producer.managed);
    import_and_fill();
  });
  Graph second = Graph::capture(stream, import_and_fill);
  first = {};
  cpu.synchronize();
  CHECK(producer.deletions == 0);
  second = {};
  cpu.synchronize();
  CHECK(producer.deletions == 4);
}

TEST_CASE("a wait for an event calls the deleters that it covers, and an import asks about few") {
  const Device cpu = Device::parse("cpu");
  const Stream stream(cpu);
  const StreamGuard on_stream(stream);
  constexpr int count = 500;
  Producer producer;
  std::atomic<int> queries{0};
  Gate gate(stream);
  auto count_queries = [&](const TraceRecord& record) {
    queries += record.operation == std::string_view("event_query") ? 1 : 0;
  };
  set_trace_callback(&count_queries);
  for (int turn = 0; turn < count; ++turn) {
    fill(ImportedTensor(&producer.managed).view<float>(), 1.0F);
  }
  set_trace_callback(nullptr);
  CHECK(queries > 0);
  CHECK(queries <= 2 * count);
  CHECK(producer.deletions == 0);
  gate.open();
  stream.record().synchronize();
  CHECK(producer.deletions == count);
}

TEST_CASE("many threads exchange tensors at once") {
  const Device cpu = Device::parse("cpu");
  std::atomic<int> wrong{0};
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      const Stream stream(cpu);
      const StreamGuard on_stream(stream);
      for (int round = 0; round < 200; ++round) {
        const ImportedTensor tensor(to_dlpack(Buffer<int>::zeroed(cpu, 100), stream));
        fill(tensor.view<int>(), round);
        wrong += round % 8 == 0 && tensor.view<int>().to_vector().back() != round ? 1 : 0;
      }
    });
  }
  threads.clear();
  CHECK(wrong == 0);
  CHECK_FALSE(holds_memory(cpu));
}

}  // namespace
}  // namespace plugpu::test

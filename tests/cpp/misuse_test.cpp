// Mistakes that must not compile. Each stands beside its correct form, so that a typing error here
// cannot pass for a refusal.

#include <plugpu/plugpu.hpp>

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace plugpu::test {
namespace {

template <class T>
concept Storable = requires { typename Buffer<T>; };
static_assert(Storable<float> && !Storable<std::string> && !Storable<const float>);

template <class R>
concept Fillable = requires(R range) { fill(range, 0); };
static_assert(Fillable<Buffer<float>&> && !Fillable<const Buffer<float>&>);
static_assert(Fillable<const BufferView<float>> && !Fillable<BufferView<const float>>);

template <class To, class From>
concept Copyable = requires(To to, From from) { plugpu::copy(to, from); };
static_assert(Copyable<Buffer<int>&, const Buffer<int>&>);
static_assert(!Copyable<const Buffer<int>&, Buffer<int>&>);
static_assert(!Copyable<Buffer<int>&, Buffer<float>&>);
static_assert(Copyable<std::span<int>, Buffer<int>&>);
static_assert(!Copyable<std::span<const int>, Buffer<int>&>);
static_assert(!Copyable<Buffer<bool>&, std::vector<bool>>);

template <class R>
concept Drawable = requires(Generator generator, R range) { generator.uniform(range); };
static_assert(Drawable<Buffer<float>&> && !Drawable<const Buffer<float>&>);
static_assert(!Drawable<Buffer<std::uint32_t>&>);

static_assert(std::is_convertible_v<BufferView<int>, BufferView<const int>>);
static_assert(!std::is_constructible_v<BufferView<int>, BufferView<const int>>);

// Device memory must not pass for host memory, nor the reverse.
static_assert(!HostRange<Buffer<int>> && !HostRange<BufferView<int>>);
static_assert(!std::is_constructible_v<BufferView<int>, std::vector<int>&>);
static_assert(HostRange<PinnedBuffer<int>> && !DeviceRange<PinnedBuffer<int>>);

static_assert(KernelArgument<Buffer<int>> && KernelArgument<PinnedBuffer<int>>);
static_assert(KernelArgument<int*> && KernelArgument<std::array<int, 2>>);
static_assert(!KernelArgument<std::vector<int>> && !KernelArgument<std::span<int>>);
static_assert(!KernelArgument<std::string_view> && !KernelArgument<int[2]>);

template <class M>
concept GivesKernels = requires { std::declval<M>().kernel("name"); };
static_assert(GivesKernels<const Module&> && !GivesKernels<Module>);

template <class H>
concept GivesHandle = requires { std::declval<H>().native(); };
static_assert(GivesHandle<const LibraryHandle&> && !GivesHandle<LibraryHandle>);

template <class... T>
constexpr bool only_move =
    (... && (std::is_nothrow_move_constructible_v<T> && std::is_nothrow_move_assignable_v<T> &&
             !std::is_copy_constructible_v<T>));
static_assert(
    only_move<Stream, Event, Buffer<int>, PinnedBuffer<int>, Module, Graph, LibraryHandle>);
static_assert(!std::is_convertible_v<Stream&, StreamView&>);

template <class... T>
constexpr bool immovable =
    (... && (!std::is_move_constructible_v<T> && !std::is_move_assignable_v<T>));
static_assert(immovable<DeviceGuard, StreamGuard, OptionalDeviceGuard, OptionalStreamGuard,
                        MultiStreamGuard>);

// With a default constructor, `DeviceGuard(device);` would declare a variable and guard nothing.
static_assert(!std::is_default_constructible_v<DeviceGuard>);
static_assert(!std::is_default_constructible_v<StreamGuard>);
static_assert(!std::is_default_constructible_v<MultiStreamGuard>);

// The stream of `StreamGuard guard(Stream::adopt(...))` would be gone by the next statement.
template <class Guard, class Target>
concept Guards = std::is_constructible_v<Guard, Target>;
template <class Guard, class Target>
concept MovesTo = requires(Guard& guard) { guard.set(std::declval<Target>()); };
template <class Guard>
constexpr bool refuses_temporary_stream =
    Guards<Guard, Stream&> && Guards<Guard, StreamView> && !Guards<Guard, Stream> &&
    MovesTo<Guard, Stream&> && MovesTo<Guard, StreamView> && !MovesTo<Guard, Stream>;
static_assert(refuses_temporary_stream<StreamGuard>);
static_assert(refuses_temporary_stream<OptionalStreamGuard>);

struct Stateless {
  void operator()(LogLevel /*level*/, const char* /*message*/) const {}
};
struct Stateful : Stateless {
  int state;
};
template <class Callback>
concept Installable = requires(Callback callback) { set_log_callback(callback); };
static_assert(Installable<Stateless> && Installable<Stateful*> && !Installable<Stateful>);

static_assert(std::is_nothrow_copy_constructible_v<Error>);

}  // namespace
}  // namespace plugpu::test

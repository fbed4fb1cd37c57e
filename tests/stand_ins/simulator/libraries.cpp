#include "simulator/libraries.hpp"

#include <array>

#include "simulator/capture.hpp"
#include "simulator/engine.hpp"
#include "simulator/memory.hpp"
#include "simulator/streams.hpp"

namespace standin {
namespace {

constexpr std::array version_parts{1, 2, 3};
constexpr int library_failed = 1;

}  // namespace

// The real libraries do not check this, and work on the wrong device or crash.
LibraryHandle& on_own_device(void* handle) {
  LibraryHandle& found = *machine().library_handles.at(handle);
  require(found.context == &library_context(), Code::invalid_context,
          "the handle's device is not current");
  return found;
}

int LibraryPolicy::after(Code code) {
  return code == Code::ok ? 0 : library_failed;
}

const char* library_error_text(int /*status*/) {
  return "STATUS_NOT_INITIALIZED";
}

void library_version_part(int part, int* value) {
  require(part >= 0 && part < std::ssize(version_parts), Code::invalid_value, "no such property");
  *value = version_parts[part];
}

void library_version(std::size_t* major, std::size_t* minor, std::size_t* patch) {
  const auto [first, second, third] = version_parts;
  *major = first;
  *minor = second;
  *patch = third;
}

void create_handle(Library library, void** handle) {
  auto made = std::make_shared<LibraryHandle>();
  made->context = &usable(library_context());
  made->library = library;
  refuse_unsafe_call();
  if (library == Library::blas && rules().blas_handle_breaks_captures) {
    refuse_if_any_captured();
  }
  *handle = machine().library_handles.add(made);
}

void handle_destroy(void* handle) {
  const Context& context = *on_own_device(handle).context;
  refuse_unsafe_call();
  await(context);
  machine().library_handles.take(handle);
}

void handle_set_stream(void* handle, void* stream) {
  LibraryHandle& found = *machine().library_handles.at(handle);
  require(stream == nullptr || stream_at(stream)->context == found.context, Code::invalid_value,
          "the stream is not of the handle's device");
  found.stream = stream;
}

void handle_set_pointer_mode(void* handle, int mode) {
  machine().library_handles.at(handle)->pointer_mode = mode;
}

void handle_set_other_mode(void* handle, int /*mode*/) {
  require(machine().library_handles.at(handle)->library == Library::blas, Code::invalid_value,
          "the handle is another library's");
}

void generator_create(void** handle, int /*type*/) {
  create_handle(Library::random, handle);
}

// It leaves the offset alone, so a seed by itself does not replay.
void generator_set_seed(void* handle, unsigned long long seed) {
  machine().library_handles.at(handle)->seed = seed;
}

void generator_set_offset(void* handle, unsigned long long offset) {
  machine().library_handles.at(handle)->offset = offset;
}

void generator_bits(void* handle, unsigned* values, std::size_t count) {
  constexpr std::uint64_t seed_spacing = 1'000'003;
  LibraryHandle& found = on_own_device(handle);
  submit(current_stream_at(found.stream), {.run = [=, state = found] {
           unsigned* out = reach(*state.context, values, count);
           for (std::size_t index = 0; index < count; ++index) {
             out[index] = static_cast<unsigned>(state.seed * seed_spacing + state.offset + index);
           }
         }});
  found.offset += count;
}

}  // namespace standin

#pragma once

// The state of one vendor's simulated machine.
//
// Note [One lock]
// Every entry, and every piece of device work, runs under `Machine::mutex`. It is released only to
// sleep and to run a host's callback. Nothing here is destroyed at exit.

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "simulator/code.hpp"
#include "simulator/handles.hpp"
#include "simulator/rules.hpp"
#include "simulator/vendor.hpp"

namespace standin {

inline constexpr std::uint64_t mebibyte = 1 << 20;

struct Capture;
struct Emulation;

// The completion of one piece of work.
struct Marker {
  Context* context = nullptr;
  bool done = false;
  bool awaited = false;  // By a host thread.
  std::chrono::steady_clock::time_point time;
  std::vector<Context*> watchers;
};

// Each part may be absent. A Refusal from `ready` or `run` faults the context.
struct Work {
  std::function<bool()> ready = {};
  std::function<void()> run = {};
  std::function<void(Code)> callback = {};
  std::vector<std::shared_ptr<Marker>> after = {};
  std::shared_ptr<Marker> marker = {};
};

// Streams that share one run in the order in which their work was queued.
struct HardwareQueue {
  std::shared_ptr<Marker> last;
};

// Places in a graph's list of nodes.
using Nodes = std::set<std::size_t>;

struct Stream {
  Context* context = nullptr;
  unsigned flags = 0;
  int priority = 0;
  bool in_callback = false;
  std::deque<Work> queue;
  std::shared_ptr<Capture> capture;
  Nodes last_nodes;                               // Which its next captured work follows.
  std::shared_ptr<HardwareQueue> hardware_queue;  // Null if the stream shares none.
};

struct Event {
  Context* context = nullptr;
  unsigned flags = 0;
  std::shared_ptr<Marker> marker;
  std::shared_ptr<Capture> capture;  // In which it was last recorded.
  Nodes last_nodes;
  const Stream* captured_stream = nullptr;
  void* stream = nullptr;  // On which it was, or null for a default stream.
};

struct Context {
  int device = 0;
  bool active = false;
  Code fault = Code::ok;
  std::set<const Context*> peers;
  std::shared_ptr<Stream> legacy_stream;
  std::map<int, std::vector<std::shared_ptr<HardwareQueue>>> hardware_queues;  // By priority.
  std::vector<std::shared_ptr<Stream>> busy_streams;
  std::deque<std::shared_ptr<Stream>> due_callbacks;
  std::condition_variable engine_wake;
  std::condition_variable callback_wake;
  bool has_engine = false;
  bool has_callback_thread = false;
};

struct Device {
  Context* primary = nullptr;
  bool paused = false;
  std::uint64_t allocated = 0;
  std::uint64_t occupied = 0;
};

// Device memory, or host memory that is registered.
struct Range {
  Context* context = nullptr;
  std::size_t size = 0;
  char* bytes = nullptr;
  bool portable = false;
  bool read_only = false;
};

struct Module {
  Context* context = nullptr;
  bool loaded = true;
  std::string text;  // Empty unless the image is text.
  std::map<const Emulation*, void*> functions;
};

struct Function {
  std::shared_ptr<Module> module;
  const Emulation* emulation = nullptr;
  bool loaded = false;  // Loading is lazy, as CUDA's is.
  int most_threads = 0;
};

// Its last owner has the host's destructor called.
using UserObject = std::shared_ptr<void>;

struct Node {
  Work work;
  Nodes after;
};

struct Graph {
  Context* context = nullptr;
  std::vector<Node> nodes;
  std::vector<UserObject> objects;
  std::shared_ptr<Marker> last_launch;
};

enum class CaptureMode { global, thread_local_only, relaxed };

struct Capture {
  CaptureMode mode = CaptureMode::global;
  std::thread::id thread;
  const Stream* origin = nullptr;
  void* graph = nullptr;
  bool invalidated = false;
  bool ended = false;
  std::vector<std::shared_ptr<Stream>> streams = {};
  std::multimap<const Stream*, const Stream*> waiting_forks = {};  // By the stream waited for.
};

enum class Library { blas, sparse, dnn, random };

struct LibraryHandle {
  Context* context = nullptr;
  Library library = Library::blas;
  void* stream = nullptr;
  int pointer_mode = 0;
  bool uses_tf32 = false;
  bool rounds_partial_sums = false;
  std::uint64_t seed = 0;
  std::uint64_t offset = 0;
};

struct Program {
  std::string source;
  std::string log = {};
  std::string code = {};
  std::set<std::string> kernels = {};
};

struct Injection {
  std::string name;
  std::uint64_t countdown = 0;
  Code code = Code::unknown;
  const char* struck = "";
};

struct Machine {
  std::mutex mutex;
  std::condition_variable progress;
  int blocked_threads = 0;

  bool started = false;
  std::uint64_t memory_per_device = 0;
  std::vector<Device> devices;
  std::deque<Context> contexts;

  std::map<std::uintptr_t, Range> allocations;
  std::map<std::uintptr_t, Range> registrations;
  Handles<Stream> streams;
  Handles<Event> events;
  Handles<Module> modules;
  Handles<Function> functions;
  Handles<Graph> graphs;
  Handles<Graph> executables;
  Handles<void> user_objects;
  Handles<LibraryHandle> library_handles;
  Handles<Program> programs;
  std::vector<std::shared_ptr<Capture>> captures;

  std::uintptr_t handles_given = 0;
  std::uint64_t all_calls = 0;
  std::map<std::string_view, std::uint64_t> calls;
  Injection injection;
  std::string misuse;
};

Machine& machine();

// A context that is not active yet.
Context& add_context(Machine& owner, int device);

// Gives the stream the queue that the fewest streams use, if a variable limits their number.
void assign_hardware_queue(Stream& stream);

// For a mistake that a real driver answers with success.
void note_misuse(const char* where, const char* broken_rule);

Device& device_at(int ordinal);

// Refuses if the context is destroyed or has faulted.
Context& usable(Context& context);

}  // namespace standin

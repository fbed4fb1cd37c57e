// An all-reduce of floats over cuda, hip and cpu, timed until every member has the sum.

#include <sched.h>

#include <algorithm>
#include <array>
#include <barrier>
#include <sstream>
#include <thread>

#include "command.hpp"
#include "rows.hpp"
#include "two_vendors.hpp"

namespace plugpu::bench {
namespace {

// Threads that each take a part of every job, and sleep in between.
class Crew {
 public:
  explicit Crew(std::function<void(std::size_t part, std::size_t parts)> job)
      : job_(std::move(job)) {
    for (std::size_t part = 1; part < size_; ++part) {
      threads_.emplace_back([this, part] {
        for (meeting_.arrive_and_wait(); !is_over_; meeting_.arrive_and_wait()) {
          work(part);
        }
      });
    }
  }
  ~Crew() {
    is_over_ = true;
    meeting_.arrive_and_wait();
  }
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;

  void run() {
    meeting_.arrive_and_wait();
    work(0);
  }

 private:
  static std::size_t usable_cores() {
    cpu_set_t usable{};
    sched_getaffinity(0, sizeof(usable), &usable);
    return std::max(CPU_COUNT(&usable), 1);
  }

  void work(std::size_t part) {
    job_(part, size_);
    meeting_.arrive_and_wait();
  }

  std::function<void(std::size_t, std::size_t)> job_;
  std::size_t size_ = usable_cores();
  std::barrier<> meeting_{static_cast<std::ptrdiff_t>(size_)};
  bool is_over_ = false;
  std::vector<std::jthread> threads_;
};

class MixedAllReduce {
 public:
  using Peer = Samples (MixedAllReduce::*)();

  explicit MixedAllReduce(std::size_t size) : count_(size / sizeof(float)) { wait_for_all(); }

  Samples beside_one_thread() {
    return vendors_.compare(ours(), in_turn(members_[1], [this] { add(0, count_); }));
  }

  // Where hip is a second context on the one GPU, short copies from both in turn are far slower
  // than from one context, and flatter us.
  Samples beside_one_context() {
    auto second = Buffer<float>::zeroed(vendors_.cuda().device(), count_);
    return vendors_.compare(ours(), in_turn(second, [this] { add(0, count_); }));
  }

  Samples beside_all_cores() {
    Crew crew([this](std::size_t part, std::size_t parts) {
      add(count_ * part / parts, count_ * (part + 1) / parts);
    });
    return vendors_.compare(ours(), in_turn(members_[1], [&] { crew.run(); }));
  }

  // Its ranks would spin while ours is timed, so here the two sides do not take turns.
  Samples beside_mpi() {
    Samples samples = vendors_.compare(ours(), ours());
    samples.peer.clear();
#ifdef PLUGPU_BENCH_MPI_ALL_REDUCE
    std::istringstream seconds(output_of_command(fmt::format(
        "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_plm=isolated "
        "OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo "
        "mpirun -n 3 --oversubscribe --bind-to none '{}' {} {}",
        PLUGPU_BENCH_MPI_ALL_REDUCE, count_, samples.ours.size())));
    for (double one = 0; seconds >> one;) {
      samples.peer.push_back(one);
    }
    if (samples.peer.size() != samples.ours.size()) {
      throw std::runtime_error("mpirun printed something else than times");
    }
#else
    samples.note = "the build found no Open MPI";
#endif
    return samples;
  }

 private:
  Loop ours() {
    return loop_of([this] {
      all_reduce(members_);
      wait_for_all();
    });
  }

  // The two GPUs copy at the same time.
  template <class Add>
  Loop in_turn(BufferView<float> second_member, Add add_all) {
    return loop_of([this, second_member, add_all] {
      copy(first_, members_[0]);
      copy(second_, second_member);
      wait_for_all();
      add_all();
      copy(members_[0], first_);
      copy(second_member, first_);
      wait_for_all();
    });
  }

  void add(std::size_t start, std::size_t end) {
    float* __restrict first = first_.data();
    const float* __restrict second = second_.data();
    float* __restrict third = members_[2].data();
    for (std::size_t at = start; at < end; ++at) {
      first[at] = third[at] = first[at] + second[at] + third[at];
    }
  }

  void wait_for_all() {
    vendors_.cuda().synchronize();
    vendors_.hip().synchronize();
    on_cpu_.synchronize();
  }

  std::size_t count_;
  TwoVendors vendors_;
  Stream on_cpu_{first_device_of("cpu")};
  StreamGuard guard_{on_cpu_};
  std::array<Buffer<float>, 3> members_{Buffer<float>::zeroed(vendors_.cuda().device(), count_),
                                        Buffer<float>::zeroed(vendors_.hip().device(), count_),
                                        Buffer<float>::zeroed(on_cpu_.device(), count_)};
  PinnedBuffer<float> first_{vendors_.cuda().device(), count_};
  PinnedBuffer<float> second_{vendors_.hip().device(), count_};
};

}  // namespace

Rows all_reduce_rows() {
  using M = MixedAllReduce;
  const std::string name = "All-reduce over cuda, hip and cpu";
  const auto row = [&](std::size_t size, const char* peer_name, Target target, M::Peer peer) {
    return Row{name + ", " + bytes_label(size), peer_name, size < mib ? microseconds : milliseconds,
               target, [size, peer] { return (M(size).*peer)(); }};
  };
  const char* const by_hand = "down to pinned memory, add, and up, in turn";
  const char* const mpi = "Open MPI through host memory, a rank for each device";
  return {
      row(64 * mib, by_hand, 1.5, &M::beside_one_thread),
      row(64 * mib, "the same, adding on all cores", no_target, &M::beside_all_cores),
      row(64 * mib, mpi, no_target, &M::beside_mpi),
      row(4 * kib, by_hand, 0.8, &M::beside_one_thread),
      row(4 * kib, "the same, with both GPU members on cuda", no_target, &M::beside_one_context),
      row(4 * kib, mpi, no_target, &M::beside_mpi),
      {name, by_hand, microseconds, no_target,
       by_size(16 * kib, 16 * mib, bytes_label,
               [](std::size_t size) { return M(size).beside_one_thread(); })},
  };
}

}  // namespace plugpu::bench

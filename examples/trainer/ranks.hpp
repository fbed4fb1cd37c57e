#pragma once

// The processes of one job. Without MPI there is one.

#include <cstdlib>
#include <span>

#ifdef TRAINER_HAS_MPI
#include <mpi.h>

struct Ranks {
  Ranks() {
    int threading = 0;  // plugpu has threads of its own, which make no MPI call.
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &own);
    MPI_Comm_size(MPI_COMM_WORLD, &count);
  }
  ~Ranks() { MPI_Finalize(); }
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;

  static void broadcast(std::span<float> values, int root) {
    MPI_Bcast(values.data(), static_cast<int>(values.size()), MPI_FLOAT, root, MPI_COMM_WORLD);
  }

  static int greatest(int value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return value;
  }

  // The other ranks would wait for one that failed for ever.
  void end_the_others() const {
    if (count > 1) {
      MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
  }

  int own = 0;
  int count = 1;
};

#else

struct Ranks {
  static void broadcast(std::span<float> /*values*/, int /*root*/) {}
  static int greatest(int value) { return value; }
  void end_the_others() const {}

  int own = 0;
  int count = 1;
};

#endif

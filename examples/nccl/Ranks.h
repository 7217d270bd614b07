//===- Ranks.h - Two processes, and NCCL between them -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_EXAMPLES_NCCL_RANKS_H
#define STREAMEXECUTOR_EXAMPLES_NCCL_RANKS_H

#include "../Example.h"

#include <cuda_runtime_api.h>
#include <nccl.h>
#include <sys/wait.h>
#include <unistd.h>

/// Starts a second process on this machine. Across machines, a launcher such as
/// MPI's would give each process its rank, and hand round NCCL's identifier.
class Ranks {
public:
  /// This returns in both processes. CUDA must not have started yet.
  Ranks() {
    require(pipe(Pipe) == 0 && (Child = fork()) >= 0);
    close(Pipe[getRank()]);
  }

  int getRank() const { return Child == 0; }
  int getPeer() const { return 1 - getRank(); }

  /// Opens this rank's GPU, and joins the communicator.
  se::Device connect() {
    openFirstOf("cuda");
    se::Platform *CUDA =
        getOrDie(se::PlatformManager::getPlatformByName("cuda"));
    const int Ordinal = CUDA->getDeviceCount() > 1 ? getRank() : 0;
    if (CUDA->getDeviceCount() == 1) {
      // NCCL lets ranks share a GPU only if it takes them for two machines.
      setenv("NCCL_HOSTID", getRank() ? "second" : "first", true);
      setenv("NCCL_SOCKET_IFNAME", "lo", true);
    }
    require(cudaSetDevice(Ordinal) == cudaSuccess);

    ncclUniqueId Name = {};
    if (getRank() == 0)
      se::dieIfError(check(ncclGetUniqueId(&Name)));
    require(sizeof(Name) == (getRank() ? read(Pipe[0], &Name, sizeof(Name))
                                       : write(Pipe[1], &Name, sizeof(Name))));
    se::dieIfError(check(ncclCommInitRank(&Communicator, 2, Name, getRank())));
    return getOrDie(CUDA->getDevice(Ordinal));
  }

  ncclComm_t get() const { return Communicator; }

  /// Leaves the communicator. NCCL waits here until every graph that holds its
  /// work has been destroyed. In rank 0, returns whether rank 1 succeeded.
  bool finish() const {
    se::dieIfError(check(ncclCommDestroy(Communicator)));
    int Status = 0;
    return getRank() || (waitpid(Child, &Status, 0) == Child && Status == 0);
  }

  static se::Error check(ncclResult_t Result) {
    return Result ? se::make_error(ncclGetErrorString(Result))
                  : se::Error::success();
  }

private:
  static void require(bool Holds) {
    if (!Holds)
      se::dieIfError(se::make_error("cannot start the two ranks"));
  }

  int Pipe[2] = {};
  pid_t Child = 0;
  ncclComm_t Communicator = nullptr;
};

#endif // STREAMEXECUTOR_EXAMPLES_NCCL_RANKS_H

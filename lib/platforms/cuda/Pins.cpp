//===- Pins.cpp - Registering the program's host memory -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/cuda/Pins.h"
#include "platforms/cuda/KnownRange.h"
#include "llvm/ADT/STLExtras.h"

#include <cassert>
#include <condition_variable>
#include <list>
#include <map>
#include <mutex>

namespace streamexecutor::cuda {

static Expected<void *> pinAfresh(void *Address, size_t Bytes) {
  Expected<KnownRange> Known = findRange(Address);
  if (!Known)
    return Known.takeError();
  if (Known->Ordinal >= 0)
    return invalidArgument("{0} is an address in device memory", Address);
  if (Known->Bytes && Bytes <= Known->getBytesFrom(Address))
    return nullptr;

  constexpr unsigned Flags = CU_MEMHOSTREGISTER_PORTABLE;
  CUresult Result = Known->Bytes
                        ? CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED
                        : Driver.cuMemHostRegister.Raw(Address, Bytes, Flags);
  // A constant, or a file that is mapped for reading, is pinned only as such.
  if (Result == CUDA_ERROR_INVALID_VALUE &&
      Driver.cuMemHostRegister.Raw(
          Address, Bytes, Flags | CU_MEMHOSTREGISTER_READ_ONLY) == CUDA_SUCCESS)
    Result = CUDA_SUCCESS;
  if (Result == CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED)
    return invalidArgument("the {0} bytes at {1} overlap the edge of memory "
                           "that is already pinned",
                           Bytes, Address);
  if (Error E = check(Result, Driver.cuMemHostRegister.Name))
    return E;
  return Address;
}

namespace {

/// A pin holds for every context, so devices share those that any of them made.
class SharedPins {
public:
  /// Never destroyed, since a static object may unpin at exit.
  static SharedPins &get() {
    static auto *Pins = new SharedPins;
    return *Pins;
  }

  Expected<void *> add(char *Begin, char *End);
  void remove(char *Begin);

private:
  struct Entry {
    char *End;
    size_t Shares;
  };

  /// Runs \p Call with the lock released, since the driver may wait for the
  /// device. Meanwhile only those who want to pin these same bytes must wait.
  template <typename F>
  auto change(std::unique_lock<std::mutex> &Lock, char *Begin, char *End,
              F Call) {
    const auto Claim = Changing.emplace(Changing.end(), Begin, End);
    Lock.unlock();
    auto Result = Call();
    Lock.lock();
    Changing.erase(Claim);
    Changed.notify_all();
    return Result;
  }

  std::mutex Mutex;
  std::condition_variable Changed;
  /// By first byte. Guarded by Mutex.
  std::map<char *, Entry> Ranges;
  /// The ranges that the driver is pinning or unpinning. Guarded by Mutex.
  std::list<std::pair<char *, char *>> Changing;
};

} // namespace

Expected<void *> SharedPins::add(char *Begin, char *End) {
  std::unique_lock Lock(Mutex);
  Changed.wait(Lock, [&] {
    return llvm::none_of(Changing, [&](const auto &Other) {
      return Other.first < End && Begin < Other.second;
    });
  });
  if (auto Next = Ranges.upper_bound(Begin); Next != Ranges.begin())
    if (auto &[First, Around] = *std::prev(Next); End <= Around.End) {
      ++Around.Shares;
      return First;
    }
  Expected<void *> Pinned =
      change(Lock, Begin, End, [&] { return pinAfresh(Begin, End - Begin); });
  if (Pinned && *Pinned)
    Ranges[Begin] = {End, 1};
  return Pinned;
}

void SharedPins::remove(char *Begin) {
  std::unique_lock Lock(Mutex);
  const auto Found = Ranges.find(Begin);
  assert(Found != Ranges.end() && "this is not a result of pin()");
  if (--Found->second.Shares)
    return;
  char *End = Found->second.End;
  Ranges.erase(Found);
  change(Lock, Begin, End,
         [&] { return Driver.cuMemHostUnregister.Raw(Begin); });
}

Expected<void *> pin(void *Address, size_t Bytes) {
  auto *Begin = static_cast<char *>(Address);
  return SharedPins::get().add(Begin, Begin + Bytes);
}

void unpin(void *Pinned) {
  SharedPins::get().remove(static_cast<char *>(Pinned));
}

} // namespace streamexecutor::cuda

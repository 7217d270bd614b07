//===- Entry.cpp - Entry points, counts and failures ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "FakeCUDA/Control.h"
#include "FakeCUDA/Objects.h"

#include <cstdlib>
#include <shared_mutex>
#include <utility>

namespace fakecuda {

namespace {

struct Driver final : Control {
  static Driver &get() {
    static auto *Instance = new Driver;
    return *Instance;
  }

  std::map<std::string, size_t> takeCalls() override {
    std::lock_guard Lock(Mutex);
    const std::map<const char *, size_t> Taken = std::exchange(Calls, {});
    return {Taken.begin(), Taken.end()};
  }

  size_t getLiveHandles() override {
    std::lock_guard Lock(Mutex);
    return Handles.size();
  }

  std::vector<std::string> takeViolations() override {
    std::lock_guard Lock(Mutex);
    return std::exchange(Violations, {});
  }

  size_t getLoweredLimits() override { return LoweredLimits; }

  size_t takeOverlaps() override { return Overlaps.exchange(0); }

  void setHasPools(bool Value) override { HasPools = Value; }

  void failCall(size_t Index, int Result, bool Sticky) override {
    std::lock_guard Lock(Mutex);
    CallsToFailure = Index;
    Failure = static_cast<CUresult>(Result);
    IsSticky = Sticky;
  }

  std::string stopFailing() override {
    std::lock_guard Lock(Mutex);
    CallsToFailure.reset();
    Lost = CUDA_SUCCESS;
    return std::exchange(FailedCall, {});
  }

  std::map<std::pair<std::string, int>, void *> EntryPoints;
  std::atomic<size_t> LoweredLimits{0}, Overlaps{0};
  std::atomic<bool> HasPools{true};
  std::atomic<CUresult> Lost{CUDA_SUCCESS};
  /// Shared by running work, so that none outlasts the loss of its device.
  std::shared_mutex Running;

  std::mutex Mutex;
  /// The rest is guarded by Mutex.
  std::map<const char *, size_t> Calls;
  std::map<const void *, std::pair<std::shared_ptr<Object>, const void *>>
      Handles;
  std::vector<std::string> Violations;
  std::optional<size_t> CallsToFailure;
  CUresult Failure = CUDA_SUCCESS;
  bool IsSticky = false;
  std::string FailedCall;
};

} // namespace

int getVersion() {
  static const char *Setting = std::getenv("FAKE_CUDA_VERSION");
  static const int Version = Setting ? std::stoi(Setting) : 13000;
  return Version;
}

bool hasPools() { return Driver::get().HasPools; }

void reportViolation(const std::string &What) {
  std::lock_guard Lock(Driver::get().Mutex);
  Driver::get().Violations.push_back(What);
}

void noteLoweredLimit() { ++Driver::get().LoweredLimits; }

void countOverlap() { ++Driver::get().Overlaps; }

void *addObject(std::shared_ptr<Object> Made, const void *Type) {
  std::lock_guard Lock(Driver::get().Mutex);
  void *Handle = Made.get();
  Driver::get().Handles[Handle] = {std::move(Made), Type};
  return Handle;
}

std::shared_ptr<Object> findObject(const void *Handle, const void *Type,
                                   bool Remove) {
  Driver &D = Driver::get();
  std::lock_guard Lock(D.Mutex);
  const auto Found = D.Handles.find(Handle);
  if (Found == D.Handles.end() || Found->second.second != Type) {
    D.Violations.emplace_back("a handle was used that is not live");
    return nullptr;
  }
  std::shared_ptr<Object> Result = Found->second.first;
  if (Remove)
    D.Handles.erase(Found);
  return Result;
}

CUresult Context::getFault() const {
  return Fault ? Fault : Driver::get().Lost;
}

void runUnlessLost(const Context &Owner, const Work &Task) {
  const std::shared_lock Lock(Driver::get().Running);
  if (!Owner.getFault())
    Task();
}

bool registerCall(const char *Name, int Version, void *Address) {
  return Driver::get().EntryPoints.try_emplace({Name, Version}, Address).second;
}

CUresult enterCall(const char *Name, unsigned Flags) {
  if (IsInHostFunction)
    reportViolation(std::string(Name) + " was called from a host function");
  Driver &D = Driver::get();
  std::unique_lock Lock(D.Mutex);
  ++D.Calls[Name];
  if (D.CallsToFailure && (*D.CallsToFailure)-- == 0) {
    D.CallsToFailure.reset();
    D.FailedCall = Name;
    if (!D.IsSticky)
      return D.Failure;
    const CUresult Failure = D.Failure;
    Lock.unlock();
    const std::lock_guard NothingRuns(D.Running);
    D.Lost = Failure;
  } else {
    Lock.unlock();
  }

  const Context *Current = getCurrentContext();
  if (!Current && (Flags & NeedsContext) == NeedsContext)
    return CUDA_ERROR_INVALID_CONTEXT;
  if ((Flags & IsHeldUp) == IsHeldUp)
    Current->waitIfHeldUp();
  if (!(Flags & ReportsFault))
    return CUDA_SUCCESS;
  return Current ? Current->getFault() : D.Lost.load();
}

DRIVER_CALL(cuInit, 2000, Anywhere, unsigned) { return CUDA_SUCCESS; }

DRIVER_CALL(cuDriverGetVersion, 2020, Anywhere, int *Version) {
  *Version = getVersion();
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuGetErrorName, 6000, Anywhere, CUresult Result,
            const char **Name) {
  *Name = Result == CUDA_ERROR_OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY"
                                             : "CUDA_ERROR_OF_THE_FAKE";
  return CUDA_SUCCESS;
}

DRIVER_CALL(cuGetErrorString, 6000, Anywhere, CUresult, const char **Text) {
  *Text = "a failure of the fake driver";
  return CUDA_SUCCESS;
}

} // namespace fakecuda

fakecuda::Control *getFakeCUDAControl() { return &fakecuda::Driver::get(); }

CUresult cuGetProcAddress(const char *Name, void **Address, int Version,
                          cuuint64_t, CUdriverProcAddressQueryResult *) {
  if (Version > fakecuda::getVersion())
    return CUDA_ERROR_INVALID_VALUE;
  const auto &EntryPoints = fakecuda::Driver::get().EntryPoints;
  const auto Found = EntryPoints.find({Name, Version});
  *Address = Found == EntryPoints.end() ? nullptr : Found->second;
  return CUDA_SUCCESS;
}

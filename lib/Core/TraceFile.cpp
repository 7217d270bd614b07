//===- TraceFile.cpp - A trace in Chrome's JSON format --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Tracer.h"
#include "Support/Environment.h"
#include "Support/Errors.h"
#include "Support/Structs.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"

#include <mutex>

namespace streamexecutor {

using namespace detail;

namespace {

/// Writes each event as it comes. A device is a process, and a stream a thread.
class TraceFile final : public TraceListener {
public:
  TraceFile(llvm::StringRef Path, int Descriptor)
      : Path(Path), File(Descriptor, /*shouldClose=*/true), JSON(File) {
    JSON.objectBegin();
    JSON.attribute("displayTimeUnit", "ns");
    JSON.attributeBegin("traceEvents");
    JSON.arrayBegin();
  }

  void onEvent(const TraceEvent &Event) override {
    static constexpr const char *Categories[] = {"launch", "copy", "fill",
                                                 "callback", "replay"};
    const auto [Device, IsNew] =
        Devices.try_emplace(Event.DeviceName, Devices.size() + 1);
    const int64_t Process = Device->second;
    // Viewers take a thread's number to be unique among all processes.
    const int64_t Thread = Event.StreamId ? static_cast<int64_t>(Event.StreamId)
                                          : INT32_MAX - Process;
    if (IsNew)
      writeName("process_name", Process, 0, Event.DeviceName);
    if (Threads.insert(Thread).second)
      writeName("thread_name", Process, Thread,
                Event.StreamId ? "stream " + std::to_string(Event.StreamId)
                               : "synchronous copies");

    llvm::json::Object Details{
        {"line", toText((Twine(Event.Location.File ? Event.Location.File : "") +
                         ":" + Twine(Event.Location.Line))
                            .str())}};
    const auto Bytes = static_cast<int64_t>(Event.Bytes);
    if (Event.Kind == TraceEvent::Launch) {
      Details["grid"] =
          formatExtents({Event.Grid.X, Event.Grid.Y, Event.Grid.Z});
      Details["block"] =
          formatExtents({Event.Block.X, Event.Block.Y, Event.Block.Z});
      Details["shared bytes"] = Bytes;
    } else if (Bytes) {
      Details["bytes"] = Bytes;
    }
    using Microseconds = std::chrono::duration<double, std::micro>;
    JSON.value(llvm::json::Object{
        {"ph", "X"},
        {"name", toText(Event.Name)},
        {"cat", Categories[Event.Kind]},
        {"pid", Process},
        {"tid", Thread},
        {"ts", Microseconds(Event.Start.time_since_epoch()).count()},
        {"dur", Microseconds(Event.Duration).count()},
        {"args", std::move(Details)}});
  }

  /// Ends the file, and says whether all of it was written.
  Error close() {
    JSON.arrayEnd();
    JSON.attributeEnd();
    JSON.objectEnd();
    File.flush();
    const std::error_code Failure = File.error();
    File.clear_error();
    return Failure ? invalidArgument("cannot write {0}: {1}", Path,
                                     Failure.message())
                   : Error::success();
  }

private:
  static std::string toText(llvm::StringRef Bytes) {
    return llvm::json::isUTF8(Bytes) ? Bytes.str() : llvm::json::fixUTF8(Bytes);
  }

  void writeName(const char *Key, int64_t Process, int64_t Thread,
                 llvm::StringRef Name) {
    JSON.value(llvm::json::Object{
        {"ph", "M"},
        {"name", Key},
        {"pid", Process},
        {"tid", Thread},
        {"args", llvm::json::Object{{"name", toText(Name)}}}});
  }

  const std::string Path;
  llvm::raw_fd_ostream File;
  llvm::json::OStream JSON;
  llvm::StringMap<int64_t> Devices;
  llvm::DenseSet<int64_t> Threads;
};

std::recursive_mutex TraceFileMutex;
/// Guarded by TraceFileMutex. It is not a static object, which the child of a
/// fork would flush a second time.
TraceFile *OpenTraceFile = nullptr;

} // namespace

Error startTrace(llvm::StringRef Path, SourceLocation Where) {
  return Operation{"startTrace", Where}.perform([&]() -> Error {
    std::lock_guard Lock(TraceFileMutex);
    if (OpenTraceFile)
      return invalidArgument("a trace is already being written");
    int Descriptor = -1;
    if (const std::error_code Failure =
            llvm::sys::fs::openFileForWrite(Path, Descriptor))
      return invalidArgument("cannot write {0}: {1}", Path, Failure.message());
    OpenTraceFile = new TraceFile(Path, Descriptor);
    watchForFork();
    stopTraceAtExit();
    return addTraceListener(*OpenTraceFile, Where);
  });
}

Error stopTrace(SourceLocation Where) {
  return Operation{"stopTrace", Where}.perform([&]() -> Error {
    std::lock_guard Lock(TraceFileMutex);
    const std::unique_ptr<TraceFile> File(
        std::exchange(OpenTraceFile, nullptr));
    if (!File)
      return invalidArgument("no trace is being written");
    llvm::cantFail(removeTraceListener(*File, Where));
    return File->close();
  });
}

Error detail::startTraceFromEnvironment() {
  static std::atomic<bool> IsDone{false};
  if (IsDone)
    return Error::success();
  std::lock_guard Lock(TraceFileMutex);
  if (const llvm::StringRef Path = getSetting("SE_TRACE");
      !IsDone && !Path.empty() && !OpenTraceFile)
    if (Error E = startTrace(Path, {}))
      return invalidArgument("SE_TRACE: {0}",
                             consumeAndGetDetails(std::move(E)).Cause);
  IsDone = true;
  return Error::success();
}

void detail::stopTraceAtExit() {
  std::atexit([] { consumeError(stopTrace()); });
}

} // namespace streamexecutor

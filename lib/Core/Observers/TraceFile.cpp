//===- TraceFile.cpp - A trace in Chrome's JSON format --------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Observers/TraceFile.h"
#include "Core/Base/Caller.h"
#include "Core/Base/Mutex.h"
#include "Core/Observers/Tracer.h"
#include "Support/Environment.h"
#include "Support/Errors.h"
#include "Support/Structs.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"

#include <cstdlib>
#include <map>

namespace streamexecutor {

using namespace detail;

namespace {

/// Writes each event as it comes. To a viewer, a device is a process, and each
/// track of a stream is a thread.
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
    static constexpr const char *Categories[] = {
        "launch", "copy", "fill", "callback", "replay", "native"};
    const auto [Device, IsNew] =
        Devices.try_emplace(Event.DeviceName, Devices.size() + 1);
    const int64_t Process = Device->second;
    if (IsNew)
      writeName("process_name", Process, 0, Event.DeviceName);
    TimePoint Start = Event.Start;
    const TimePoint End = Start + Event.Duration;
    const int64_t Thread = place(Process, Event.StreamId, Start, End);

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
        {"ts", Microseconds(Start.time_since_epoch()).count()},
        {"dur", Microseconds(End - Start).count()},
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
  using TimePoint = std::chrono::steady_clock::time_point;

  struct Track {
    int64_t Thread;
    /// When its latest span ends.
    TimePoint End;
  };

  /// Returns the thread of a track on which the span crosses no other. Copies
  /// by several threads at once get a track each.
  int64_t place(int64_t Process, uint64_t StreamId, TimePoint &Start,
                TimePoint End) {
    std::vector<Track> &Own = Tracks[{Process, StreamId}];
    // A stream does one thing at a time, so an overlap there is not real:
    // another thread's work came between this one's events.
    if (StreamId && !Own.empty() && Own.front().End <= End)
      Start = std::max(Start, Own.front().End);
    for (Track &Candidate : Own)
      if (Candidate.End <= Start) {
        Candidate.End = End;
        return Candidate.Thread;
      }

    // Viewers take a thread's number to be unique among all processes.
    const int64_t Thread = StreamId && Own.empty()
                               ? static_cast<int64_t>(StreamId)
                               : --SpareThread;
    writeName("thread_name", Process, Thread,
              StreamId ? "stream " + std::to_string(StreamId)
                       : "synchronous copies");
    Own.push_back({Thread, End});
    return Thread;
  }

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
  /// By process and stream.
  std::map<std::pair<int64_t, uint64_t>, std::vector<Track>> Tracks;
  int64_t SpareThread = INT32_MAX;
};

/// For starting a trace. Ending one may wait for a device, and takes no turn.
Turn StartingTrace;
/// It is not a static object, which the child of a fork would flush a second
/// time.
std::atomic<TraceFile *> OpenTraceFile{nullptr};

/// The caller has the turn.
Error openInTurn(llvm::StringRef Path) {
  if (OpenTraceFile)
    return invalidArgument("a trace is already being written");
  int Descriptor = -1;
  if (const std::error_code Failure =
          llvm::sys::fs::openFileForWrite(Path, Descriptor))
    return invalidArgument("cannot write {0}: {1}", Path, Failure.message());
  auto *File = new TraceFile(Path, Descriptor);
  addListener(*File);
  OpenTraceFile = File;
  auto Close = [] { consumeError(closeTraceFile()); };
  std::atexit(Close);
  setTraceExitHandler(Close);
  return Error::success();
}

} // namespace

Error detail::openTraceFile(llvm::StringRef Path) {
  watchForFork();
  std::lock_guard Mine(StartingTrace);
  return openInTurn(Path);
}

Error detail::closeTraceFile() {
  if (Error E = checkMayCallDriver())
    return E;
  const std::unique_ptr<TraceFile> File(OpenTraceFile.exchange(nullptr));
  if (!File)
    return invalidArgument("no trace is being written");
  removeListener(*File);
  return File->close();
}

Error detail::startTraceFromEnvironment() {
  static std::atomic<bool> IsDone{false};
  if (IsDone)
    return Error::success();
  std::lock_guard Mine(StartingTrace);
  if (const llvm::StringRef Path = getSetting("SE_TRACE");
      !IsDone && !Path.empty() && !OpenTraceFile)
    if (Error E = openInTurn(Path))
      return addContext("SE_TRACE", std::move(E));
  IsDone = true;
  return Error::success();
}

} // namespace streamexecutor

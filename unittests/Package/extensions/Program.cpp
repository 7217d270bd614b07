//===- Program.cpp - A program that loads extensions ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// usage: program share EXTENSION EXTENSION
///        program unload EXTENSION
///        program platform EXTENSION-WITH-CUDA
///
//===----------------------------------------------------------------------===//

#include "Common.h"
#include "streamexecutor/Trace.h"

#include <filesystem>

static const Extension &getFunctions(void *Library) {
  void *Getter = dlsym(Library, "getExtension");
  require(Getter);
  return *reinterpret_cast<const Extension *(*)()>(Getter)();
}

static int readCell(const se::Device &Dev, const Cell &Number) {
  int Value = -1;
  se::dieIfError(Dev.synchronousCopyD2H(Number, &Value, 1));
  return Value;
}

static void checkSharing(const Extension &A, const Extension &B) {
  se::Platform *Host = getOrDie(se::PlatformManager::getPlatformByName("host"));
  const se::Device Dev = openDevice("host");
  require(A.Append != B.Append);
  require(A.GetPlatform() == Host && B.GetPlatform() == Host);
  require(A.GetDevice() == Dev && B.GetDevice() == Dev);

  // A synchronous copy waits for a launch, whoever made it or waited before.
  se::Stream S = A.CreateStream();
  const Cell Number = getOrDie(Dev.allocateDeviceMemory<int>(1));
  B.Wait(S.thenFill(Number, 1));
  A.Append(S, Number, 2);
  require(readCell(Dev, Number) == 12);
  B.Append(S, Number, 3);
  require(readCell(Dev, Number) == 123);

  // What the extensions queue in a body is recorded, in order.
  se::Graph G;
  S.thenReplay(G, [&](se::Stream &Body) {
    Body.thenFill(Number, 4);
    A.Append(Body, Number, 5);
    B.Append(S, Number, 6);
  });
  require(readCell(Dev, Number) == 456);
  S.thenFill(Number, 0).thenReplay(G);
  require(readCell(Dev, Number) == 456);

  require(se::consumeAndGetDetails(B.Fail()).Kind ==
          se::ErrorKind::InvalidArgument);
}

/// Loads an extension for as long as \p Use runs.
static void borrow(const char *Path,
                   llvm::function_ref<void(const Extension &)> Use) {
  void *Library = openLibrary(Path, RTLD_LOCAL);
  Use(getFunctions(Library));
  require(dlclose(Library) == 0);
  require(!dlopen(Path, RTLD_NOW | RTLD_NOLOAD));
}

static auto countThreads() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"),
                       {});
}

static void checkThreads(const char *Path) {
  auto Use = [](const Extension &E) {
    const se::Device Dev = E.GetDevice();
    const Cell Number = getOrDie(Dev.allocateDeviceMemory<int>(1));
    se::Stream S = E.CreateStream();
    E.Append(S.thenFill(Number, 1), Number, 2);
    E.Wait(S);
    require(readCell(Dev, Number) == 12);
  };
  for (int I = 0; I < 5; ++I)
    borrow(Path, Use);
  const auto Before = countThreads();
  for (int I = 0; I < 50; ++I)
    borrow(Path, Use);
  require(countThreads() <= Before);
}

static void checkSurvivingStream(const char *Path) {
  // The stream has run the extension's own code, and goes on without it.
  std::unique_ptr<se::Stream> Made;
  const se::Device Host = openDevice("host");
  const Cell Number = getOrDie(Host.allocateDeviceMemory<int>(1));
  borrow(Path, [&](const Extension &E) {
    Made = std::make_unique<se::Stream>(E.CreateStream());
    E.Append(Made->thenFill(Number, 1), Number, 2);
    E.Wait(*Made);
  });
  require(readCell(Host, Number) == 12);
  se::dieIfError(Made->thenFill(Number, 3).blockHostUntilDone());
  require(readCell(Host, Number) == 3);
}

static void checkSurvivingNames(const char *Path) {
  struct : se::TraceListener {
    void onEvent(const se::TraceEvent &Event) override { Last = Event; }
    se::TraceEvent Last;
  } Listener;
  const se::Device Dev = openDevice("dry-run");
  se::Stream S = getOrDie(Dev.createStream());
  se::dieIfError(se::addTraceListener(Listener));
  borrow(Path, [&](const Extension &E) {
    E.LaunchPTX(S, Dev, 1);
    E.LaunchPTX(S, Dev, 1 << 20);
  });
  require(mentions(se::consumeAndGetMessage(S.blockHostUntilDone()),
                   "Extension.cpp:"));
  se::dieIfError(se::flushTrace());
  se::dieIfError(se::removeTraceListener(Listener));
  require(Listener.Last.Name == "idle");
  require(mentions(Listener.Last.Location.File, "Extension.cpp"));
}

static void checkLinkedPlatform(const char *Path) {
  require(llvm::errorToBool(
      se::PlatformManager::getPlatformByName("cuda").takeError()));
  require(dlclose(openLibrary(Path, RTLD_LOCAL)) == 0);
  se::dieIfError(openDevice("cuda").createStream().takeError());
}

int main(int Count, char **Arguments) {
  require(Count >= 3);
  const llvm::StringRef Case = Arguments[1];
  if (Case == "share") {
    require(Count == 4);
    checkSharing(getFunctions(openLibrary(Arguments[2], RTLD_LOCAL)),
                 getFunctions(openLibrary(Arguments[3], RTLD_LOCAL)));
  } else if (Case == "unload") {
    checkThreads(Arguments[2]);
    checkSurvivingStream(Arguments[2]);
    checkSurvivingNames(Arguments[2]);
  } else {
    require(Case == "platform");
    checkLinkedPlatform(Arguments[2]);
  }
}

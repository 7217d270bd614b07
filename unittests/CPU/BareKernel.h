//===- BareKernel.h - A kernel loaded without the core ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_UNITTESTS_CPU_BAREKERNEL_H
#define STREAMEXECUTOR_UNITTESTS_CPU_BAREKERNEL_H

#include "Conformance/Testing.h"
#include "Support/Structs.h"
#include "streamexecutor/PlatformDevice.h"

#include <string>
#include <utility>
#include <vector>

namespace streamexecutor::conformance {

/// The kernel `k` of a text, for tests of the PlatformDevice interface. The
/// core would refuse some of what they pass before a platform saw it.
class BareKernel {
public:
  BareKernel(PlatformDevice &Backend, SE_ImageFormat Format, std::string Source)
      : Backend(Backend), Text(std::move(Source)) {
    must(Backend.loadModule(
        {sizeof(SE_Image), Format, Text.c_str(), Text.size()}, Loaded));
    must(Backend.getKernel(Loaded.Handle, "k", Info));
    Launch.Kernel = Info.Handle;
    setExtents(Launch.Grid, 1, 1, 1);
    setExtents(Launch.Block, 1, 1, 1);
    Launch.Arguments = &Arguments;
  }
  BareKernel(const BareKernel &) = delete;
  BareKernel &operator=(const BareKernel &) = delete;
  ~BareKernel() { Backend.destroy(SE_OBJECT_MODULE, Loaded.Handle); }

  /// Arguments are held by reference, so a test may change them afterwards.
  template <typename T> void pass(const T &Value) {
    add(SE_ARGUMENT_VALUE, &Value, sizeof(T));
  }
  void pass(const SE_Memory &Memory) {
    add(SE_ARGUMENT_GLOBAL_MEMORY, &Memory, sizeof(void *));
  }

  Error check() {
    auto Command = makeStruct<SE_Command>();
    Command.Launch = &Launch;
    return Backend.checkCommand(Command);
  }

  /// Launches on a new stream, and waits.
  Error run() {
    void *Stream = must(Backend.createStream());
    Error Result = Backend.launch(Stream, Launch);
    if (!Result)
      Result = Backend.synchronize(Stream);
    Backend.destroy(SE_OBJECT_STREAM, Stream);
    return Result;
  }

  SE_KernelInfo Info = makeStruct<SE_KernelInfo>();
  SE_Launch Launch = makeStruct<SE_Launch>();

private:
  void add(uint8_t Type, const void *Address, size_t Bytes) {
    Addresses.push_back(Address);
    Sizes.push_back(Bytes);
    Types.push_back(Type);
    Arguments = {sizeof(SE_Arguments),
                 Types.size(),
                 Addresses.data(),
                 Sizes.data(),
                 Types.data(),
                 Addresses.data(),
                 0};
  }

  PlatformDevice &Backend;
  const std::string Text;
  SE_ModuleInfo Loaded = makeStruct<SE_ModuleInfo>();
  SE_Arguments Arguments = makeStruct<SE_Arguments>();
  std::vector<const void *> Addresses;
  std::vector<size_t> Sizes;
  std::vector<uint8_t> Types;
};

} // namespace streamexecutor::conformance

#endif // STREAMEXECUTOR_UNITTESTS_CPU_BAREKERNEL_H

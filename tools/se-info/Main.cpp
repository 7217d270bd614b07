//===- Main.cpp - Lists platforms and devices -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Image/Image.h"
#include "Support/Structs.h"
#include "streamexecutor/StreamExecutor.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"

using namespace streamexecutor;

/// In the usual groups of 8, 4, 4, 4 and 12 digits.
static std::string formatUUID(llvm::ArrayRef<uint8_t> Bytes) {
  std::string Text = llvm::toHex(Bytes, /*LowerCase=*/true);
  for (const size_t Position : {20, 16, 12, 8})
    Text.insert(Position, "-");
  return Text;
}

static void printDevice(const Device &Dev) {
  static constexpr std::pair<Capability, const char *> Names[] = {
      {Capability::CooperativeLaunch, "cooperative launch"},
      {Capability::Clusters, "clusters"},
      {Capability::SharedMemoryCarveout, "carveout"},
      {Capability::ProgrammaticDependentLaunch, "programmatic launch"},
      {Capability::Priority, "priority"},
      {Capability::StridedCopies, "strided copies"},
      {Capability::PeerCopies, "peer copies"},
      {Capability::Graphs, "graphs"},
      {Capability::TensorMaps, "tensor maps"},
      {Capability::Recovery, "recovery"},
      {Capability::LaterTargets, "later targets"},
      {Capability::Checks, "checks"}};
  std::vector<llvm::StringRef> Abilities;
  for (const auto &[Ability, Name] : Names)
    if (Dev.supports(Ability))
      Abilities.emplace_back(Name);
  const DeviceProperties &P = Dev.getProperties();
  if (P.Capabilities & SE_CAPABILITY_PINNED_ARGUMENTS)
    Abilities.emplace_back("pinned arguments");
  if (P.Capabilities & SE_CAPABILITY_MANAGED_MEMORY)
    Abilities.emplace_back("managed memory");

  auto Print = [](const char *Label, const Twine &Value) {
    llvm::outs() << llvm::formatv("    {0,-20}{1}\n", Label, Value.str());
  };
  if (llvm::any_of(P.UUID, [](uint8_t Byte) { return Byte != 0; }))
    Print("UUID", formatUUID(P.UUID));
  if (P.PCIAddress[0])
    Print(
        "PCI address",
        llvm::StringRef(P.PCIAddress, sizeof(P.PCIAddress)).split('\0').first);
  Print("code", describeFormats(P.ImageFormats));
  if (P.ComputeCapabilityMajor)
    Print("compute capability", Twine(P.ComputeCapabilityMajor) + "." +
                                    Twine(P.ComputeCapabilityMinor));
  Print("multiprocessors", Twine(P.MultiprocessorCount));
  Print("memory", Twine(P.TotalMemoryBytes >> 20) + " MiB");
  if (P.L2CacheBytes)
    Print("L2 cache", Twine(P.L2CacheBytes >> 10) + " KiB");
  Print("largest block", formatExtents(P.MaxBlock) + ", of " +
                             Twine(P.MaxThreadsPerBlock) + " threads");
  Print("largest grid", formatExtents(P.MaxGrid));
  Print("shared memory", Twine(P.MaxSharedBytesPerBlock) + " bytes");
  Print("parameters", Twine(P.MaxParameterBytes) + " bytes");
  Print("abilities", Abilities.empty() ? "none" : llvm::join(Abilities, ", "));
}

int main(int Count, char **Arguments) {
  llvm::cl::OptionCategory None("");
  llvm::cl::HideUnrelatedOptions(None);
  llvm::cl::ParseCommandLineOptions(
      Count, Arguments,
      "Lists each platform's devices, or why it is unavailable.\n");

  for (const PlatformStatus &Status : PlatformManager::listPlatforms()) {
    llvm::outs() << Status.Name
                 << (Status.Instance
                         ? ""
                         : ": unavailable: " + Status.UnavailableReason)
                 << '\n';
    for (size_t I = 0; Status.Instance && I < Status.Instance->getDeviceCount();
         ++I) {
      Expected<Device> Dev = Status.Instance->getDevice(I);
      llvm::outs() << "  device " << I << ": "
                   << (Dev ? Dev->getName()
                           : consumeAndGetDetails(Dev.takeError()).Cause)
                   << '\n';
      if (Dev)
        printDevice(*Dev);
    }
  }
  llvm::outs() << "plugins are looked for in: "
               << llvm::join(PlatformManager::getPluginDirectories(), ", ")
               << '\n';
}

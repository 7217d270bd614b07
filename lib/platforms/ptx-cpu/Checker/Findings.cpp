//===- Findings.cpp - Telling the core of a hazard ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "platforms/ptx-cpu/Checker/Findings.h"

#include "CPU/Grid.h"
#include "llvm/Support/FormatVariadic.h"

namespace streamexecutor::ptxcpu {

void FindingSink::send(Hazard Kind, const std::string &Places,
                       const std::string &Text) const {
  static constexpr const char *Words[] = {
      "race",         "unwritten",  "unwritten-download",
      "bounds",       "misaligned", "freed",
      "leak",         "const",      "slice",
      "early-access", "sync",       "limit"};
  static_assert(std::size(Words) == static_cast<size_t>(Hazard::Limit) + 1);
  const SE_Finding Finding = {sizeof(SE_Finding),
                              Words[static_cast<size_t>(Kind)], Places.c_str(),
                              Text.c_str()};
  if (Report)
    Report(Tag, &Finding);
}

LaunchNames::LaunchNames(std::shared_ptr<const SiteTable> Table,
                         const BlockState &Common)
    : Table(std::move(Table)), Clusters(Common) {
  for (int Axis = 0; Axis < 3; ++Axis) {
    ClusterShape[Axis] = Common.ClusterShape[Axis];
    Shape[Axis] = Common.Shape[Axis];
  }
}

std::string LaunchNames::describe(GridThread Who) const {
  uint32_t Block[3], InCluster[3], Thread[3];
  cpu::setBlockIndex(Block, Clusters.Extents, Who.Cluster);
  cpu::setBlockIndex(InCluster, ClusterShape, Who.Thread / MaxThreadsPerBlock);
  cpu::setBlockIndex(Thread, Shape, Who.Thread % MaxThreadsPerBlock);
  for (int Axis = 0; Axis < 3; ++Axis)
    Block[Axis] = Block[Axis] * ClusterShape[Axis] + InCluster[Axis];
  return llvm::formatv("thread ({0}, {1}, {2}) of block ({3}, {4}, {5})",
                       Thread[0], Thread[1], Thread[2], Block[0], Block[1],
                       Block[2]);
}

void Findings::report(Hazard Kind, GridThread Who, llvm::StringRef Spelling,
                      llvm::function_ref<std::string()> Describe,
                      Counterpart Other) {
  if (!Made.insert({static_cast<unsigned>(Kind), Spelling.data(),
                    Other.Spelling.data()})
           .second)
    return;
  const std::string Here = Names.identify(Spelling),
                    There = Other.Names ? Other.Names->identify(Other.Spelling)
                                        : "";
  Sink.send(Kind, std::min(Here, There) + '\n' + std::max(Here, There),
            llvm::formatv("in kernel '{0}', {1} {2}",
                          Names.getTable().KernelName, Names.describe(Who),
                          Describe()));
}

void Findings::reportLimit(llvm::StringRef What) {
  const std::string &Kernel = Names.getTable().KernelName;
  Sink.send(Hazard::Limit, Kernel,
            llvm::formatv("kernel '{0}' was checked for races only in part, "
                          "since {1}",
                          Kernel, What));
}

std::string countBytes(uint64_t Bytes) {
  return std::to_string(Bytes) + (Bytes == 1 ? " byte" : " bytes");
}

} // namespace streamexecutor::ptxcpu

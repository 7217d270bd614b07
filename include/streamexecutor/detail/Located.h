//===- Located.h - Arguments that know their line -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A variadic function cannot end in a default argument, so a launch learns its
/// caller's line from the implicit conversion of its first argument.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_DETAIL_LOCATED_H
#define STREAMEXECUTOR_DETAIL_LOCATED_H

#include "streamexecutor-c/Code.h"
#include "streamexecutor/LaunchConfig.h"
#include "streamexecutor/SourceLocation.h"

namespace streamexecutor::detail {

struct LocatedBlock {
  LocatedBlock(BlockDimensions Block = {},
               SourceLocation Where = SourceLocation::current())
      : Block(Block), Where(Where) {}

  template <typename A, typename B = unsigned, typename C = unsigned,
            typename = std::enable_if_t<
                std::is_constructible_v<BlockDimensions, A, B, C>>>
  LocatedBlock(A X, B Y = 1, C Z = 1,
               SourceLocation Where = SourceLocation::current())
      : Block(X, Y, Z), Where(Where) {}

  template <typename T, typename = EnableIfDim3<T>>
  LocatedBlock(const T &Block, SourceLocation Where = SourceLocation::current())
      : Block(Block), Where(Where) {}

  BlockDimensions Block;
  SourceLocation Where;
};

struct LocatedConfig {
  LocatedConfig(const LaunchConfig &Config,
                SourceLocation Where = SourceLocation::current())
      : Config(Config), Where(Where) {}

  const LaunchConfig &Config;
  SourceLocation Where;
};

inline se_launch_config makeConfig(const LocatedBlock &Site,
                                   GridDimensions Grid) {
  const BlockDimensions &Block = Site.Block;
  return {sizeof(se_launch_config),
          {Grid.X, Grid.Y, Grid.Z},
          {Block.X, Block.Y, Block.Z},
          0,
          0,
          {0, 0, 0},
          0,
          0,
          {"thenLaunch", Site.Where.File, Site.Where.Line}};
}

inline se_launch_config makeConfig(const LocatedConfig &Site) {
  se_launch_config Config =
      makeConfig({Site.Config.getBlock(), Site.Where}, Site.Config.getGrid());
  const SE_LaunchAttributes &Attributes = Site.Config.getAttributes();
  Config.flags = Attributes.Flags;
  for (int I = 0; I < 3; ++I)
    Config.cluster[I] = Attributes.Cluster[I];
  Config.carveout_percent = Attributes.CarveoutPercent;
  Config.priority = Attributes.Priority;
  return Config;
}

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_DETAIL_LOCATED_H

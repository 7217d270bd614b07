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

/// All of a launch but its kernel and arguments.
struct LaunchRequest {
  LaunchRequest(const LocatedBlock &Site, GridDimensions Grid)
      : Grid(Grid), Block(Site.Block), Where(Site.Where) {}

  LaunchRequest(const LocatedConfig &Site)
      : Grid(Site.Config.getGrid()), Block(Site.Config.getBlock()),
        Where(Site.Where) {
    if (Site.Config.getAttributes().Flags)
      Attributes = &Site.Config.getAttributes();
  }

  GridDimensions Grid;
  BlockDimensions Block;
  const SE_LaunchAttributes *Attributes = nullptr;
  SourceLocation Where;
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_DETAIL_LOCATED_H

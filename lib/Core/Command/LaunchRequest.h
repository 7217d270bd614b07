//===- LaunchRequest.h - A launch as the user asked for it ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_COMMAND_LAUNCHREQUEST_H
#define STREAMEXECUTOR_LIB_CORE_COMMAND_LAUNCHREQUEST_H

#include "Core/Code/KernelImpl.h"

namespace streamexecutor::detail {

/// The attributes that \p Config sets. Its flags are zero if it sets none.
inline SE_LaunchAttributes getAttributes(const se_launch_config &Config) {
  const auto &[X, Y, Z] = Config.cluster;
  return {sizeof(SE_LaunchAttributes),
          Config.flags | (X | Y | Z ? SE_LAUNCH_CLUSTER : 0) |
              (Config.carveout_percent ? SE_LAUNCH_CARVEOUT : 0) |
              (Config.priority ? SE_LAUNCH_PRIORITY : 0),
          {X, Y, Z},
          Config.carveout_percent,
          Config.priority};
}

inline bool hasAttributes(const se_launch_config &Config) {
  return Config.flags | Config.cluster[0] | Config.cluster[1] |
         Config.cluster[2] | Config.carveout_percent | Config.priority;
}

/// The result has no attributes.
inline SE_Launch describeLaunch(const se_launch_config &Config,
                                const KernelImpl &Kernel,
                                const SE_Arguments &Arguments) {
  return {sizeof(SE_Launch),
          Kernel.getHandle(),
          {Config.grid[0], Config.grid[1], Config.grid[2]},
          {Config.block[0], Config.block[1], Config.block[2]},
          &Arguments,
          nullptr};
}

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_COMMAND_LAUNCHREQUEST_H

//===- Fatbin.h - The PTX inside a fatbin -----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_INTEGRATIONS_MLIR_FATBIN_H
#define STREAMEXECUTOR_INTEGRATIONS_MLIR_FATBIN_H

#include "streamexecutor-c/Base.h"

#include <string>
#include <string_view>

namespace streamexecutor::mgpu {

bool isFatbin(std::string_view Image);

/// Gives the fatbin's PTX for the latest target up to \p Architecture, such as
/// 90, or else for the earliest. If that is compressed, this needs the system's
/// libzstd or liblz4.
se_error *extractPTX(std::string_view Fatbin, uint32_t Architecture,
                     std::string &Out);

} // namespace streamexecutor::mgpu

#endif // STREAMEXECUTOR_INTEGRATIONS_MLIR_FATBIN_H

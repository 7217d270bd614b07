//===- ParameterRoles.h - What a kernel's parameters are for ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_CODE_PARAMETERROLES_H
#define STREAMEXECUTOR_LIB_CORE_CODE_PARAMETERROLES_H

#include "Core/Code/KernelImpl.h"

namespace streamexecutor::detail {

/// One for each parameter, from the signature, the mangled name and the code.
std::vector<se_parameter_role> findRoles(const KernelImpl &Kernel);

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_CODE_PARAMETERROLES_H

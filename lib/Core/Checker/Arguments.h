//===- Arguments.h - Memory of the wrong device or type ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_CHECKER_ARGUMENTS_H
#define STREAMEXECUTOR_LIB_CORE_CHECKER_ARGUMENTS_H

#include "Core/Checker/Findings.h"
#include "Core/Command/Command.h"

namespace streamexecutor::detail {

/// For each foreign address in \p C that \p Device cannot use, says which it is
/// and what it points to.
void findWrongAddresses(DeviceImpl &Device, const Command &C,
                        llvm::function_ref<void(const std::string &Role,
                                                const std::string &Problem)>
                            Found);

Finding makeWrongDeviceFinding(const Place &By, std::shared_ptr<Strand> On,
                               Step At, const std::string &Role,
                               const std::string &Problem);

/// Checks the raw pointers of a launch, whose types no Command has.
void checkRawPointers(Timeline &On, const Operation &Op, KernelImpl &Kernel,
                      const se_arguments &Arguments);

/// Streams of \p Device may use another device's memory from now on.
void notePeerAccess(DeviceImpl &Device);

/// Compares a signature's elements with the code's. Each launch of the kernel
/// then has what that found.
void checkElements(KernelImpl &Kernel,
                   llvm::ArrayRef<se_argument_type> Signature,
                   llvm::ArrayRef<SE_ElementType> Elements);

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_CHECKER_ARGUMENTS_H

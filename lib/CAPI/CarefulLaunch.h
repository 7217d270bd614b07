//===- CarefulLaunch.h - The launch that makes every check ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CAPI_CAREFULLAUNCH_H
#define STREAMEXECUTOR_LIB_CAPI_CAREFULLAUNCH_H

#include "streamexecutor-c/Bindings.h"
#include "streamexecutor/Error.h"

namespace streamexecutor::detail {

/// The size of the shortest config, which ends before its attributes.
constexpr size_t ShortConfigBytes = offsetof(se_launch_config, flags);

/// Launches with arguments that have types. \p Name is the function that the
/// user called.
se_error *launchCarefully(const char *Name, se_stream *Stream,
                          se_kernel *Kernel, const se_launch_config *Config,
                          const se_arguments *Arguments);

/// Launches with the untyped parameters of se_launch().
se_error *launchCarefully(se_stream *Stream, se_kernel *Kernel,
                          const se_launch_config *Config,
                          void *const *Parameters, size_t Count);

/// Fails the stream with \p Cause, unless a handle or the config is wrong.
se_error *refuseLaunch(const char *Name, se_stream *Stream, se_kernel *Kernel,
                       const se_launch_config *Config, Error Cause);

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CAPI_CAREFULLAUNCH_H

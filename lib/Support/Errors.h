//===- Errors.h - Making errors inside the library ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_SUPPORT_ERRORS_H
#define STREAMEXECUTOR_LIB_SUPPORT_ERRORS_H

#include "streamexecutor/Error.h"
#include "llvm/Support/FormatVariadic.h"

namespace streamexecutor {

/// An error whose cause is formatted as by llvm::formatv.
template <typename... Ts>
LLVM_ATTRIBUTE_NOINLINE Error formatError(ErrorKind Kind, const char *Format,
                                          const Ts &...Values) {
  return make_error(Kind, llvm::formatv(Format, Values...).str());
}

template <typename... Ts>
Error invalidArgument(const char *Format, const Ts &...Values) {
  return formatError(ErrorKind::InvalidArgument, Format, Values...);
}

template <typename... Ts>
Error unsupported(const char *Format, const Ts &...Values) {
  return formatError(ErrorKind::Unsupported, Format, Values...);
}

/// Whether \p E is a failure of this kind. A failure stays unhandled.
bool hasKind(Error &E, ErrorKind Kind);

/// Puts "Context: " before the cause of a failure, and keeps its kind.
Error addContext(const Twine &Context, Error E);

} // namespace streamexecutor

#endif // STREAMEXECUTOR_LIB_SUPPORT_ERRORS_H

//===- Token.h - What a !gpu.async.token is at run time ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_INTEGRATIONS_MLIR_TOKEN_H
#define STREAMEXECUTOR_INTEGRATIONS_MLIR_TOKEN_H

#include <atomic>
#include <cstdint>

namespace streamexecutor::mgpu {

/// The start of a stream or an event. MLIR's code mixes the two up, and may
/// destroy one twice. So each says what it is, and its memory is only ever used
/// again for another of its kind.
struct Token {
  /// The values are unlikely to begin a driver's own object.
  enum TokenKind : uint64_t {
    IsUnknown = 0,
    IsStream = 0x5E70'6B65'6E00'0001,
    IsEvent,
    /// A stream that was destroyed as an event. It stands for finished work.
    IsRetired,
    IsDestroyed
  };

  static TokenKind getKind(const void *Handle) {
    // The driver's default streams are small numbers.
    return reinterpret_cast<uintptr_t>(Handle) < 4096
               ? IsUnknown
               : static_cast<const Token *>(Handle)->Kind.load();
  }

  /// Completes "the handle is ...".
  static const char *describe(const void *Handle) {
    switch (getKind(Handle)) {
    case IsStream:
      return "a stream";
    case IsEvent:
      return "an event";
    case IsRetired:
    case IsDestroyed:
      return "already destroyed; gpu.wait destroys its tokens, and a chain of "
             "operations shares one";
    default:
      return Handle ? "not one that this library made" : "null";
    }
  }

  std::atomic<TokenKind> Kind{IsDestroyed};
};

} // namespace streamexecutor::mgpu

#endif // STREAMEXECUTOR_INTEGRATIONS_MLIR_TOKEN_H

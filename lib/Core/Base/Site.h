//===- Site.h - Keeping the names of the user's calls ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Errors and traces name a call long after it has returned. By then its
/// strings may have been freed, or unloaded with their library. None of this
/// takes a lock.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_LIB_CORE_BASE_SITE_H
#define STREAMEXECUTOR_LIB_CORE_BASE_SITE_H

#include "Core/Base/Caller.h"
#include "streamexecutor-c/Base.h"

namespace streamexecutor::detail {

/// A copy of \p Text that lives for good, or null for null. Equal texts share
/// one.
const char *keepText(const char *Text);

/// The call at \p Site, which may be null. It is called \p Name by default.
Operation keepOperation(const char *Name, const se_site *Site);

/// Copies of a site's two strings, found by their addresses alone, since a
/// launch has no time to read them.
struct KeptSite {
  static const KeptSite &get(const char *Operation, const char *File) {
    const KeptSite *Found =
        getBucket(Operation, File).load(std::memory_order_acquire);
    while (Found && !Found->isOf(Operation, File))
      Found = Found->Next;
    return LLVM_LIKELY(Found) ? *Found : add(Operation, File);
  }

  bool isOf(const char *OtherOperation, const char *OtherFile) const {
    return GivenOperation == OtherOperation && GivenFile == OtherFile;
  }

  const char *GivenOperation, *GivenFile;
  const char *Operation, *File;
  const KeptSite *Next;

private:
  static std::atomic<const KeptSite *> &getBucket(const char *Operation,
                                                  const char *File) {
    static std::atomic<const KeptSite *> Buckets[1021];
    return Buckets[static_cast<uint32_t>(
                       reinterpret_cast<uintptr_t>(File) +
                       reinterpret_cast<uintptr_t>(Operation)) %
                   std::size(Buckets)];
  }
  static const KeptSite &add(const char *Operation, const char *File);
};

} // namespace streamexecutor::detail

#endif // STREAMEXECUTOR_LIB_CORE_BASE_SITE_H

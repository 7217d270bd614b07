//===- Check.h - What a binding tells the checker -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// A program needs none of this to be checked. These make findings more exact,
/// and do nothing while the checker is off.
///
//===----------------------------------------------------------------------===//

#ifndef STREAMEXECUTOR_C_CHECK_H
#define STREAMEXECUTOR_C_CHECK_H

#include "streamexecutor-c/Bindings.h"

SE_BEGIN_C

/// Whether SE_CHECK=1 has turned the checker on. The answer does not change
/// once a device has been opened.
SE_API bool se_check_is_on(void);

/// Says where the calling thread's next buffer is allocated, borrowed or
/// registered. Findings name the buffer by that.
SE_API void se_check_set_site(const se_site *site_or_null);

/// States what each of a kernel's arguments points to, as for
/// se_kernel_check_elements(). If the code contradicts that, the kernel's
/// launches are findings.
SE_API se_error *se_check_set_elements(se_kernel *kernel,
                                       const se_argument_type *types,
                                       const SE_ElementType *elements,
                                       size_t count);

typedef uint32_t se_wait_purpose;
enum {
  /// It orders later work, and reports findings.
  SE_WAIT_OF_PROGRAM = 0,
  /// It orders later work, but its errors are dropped. Its findings are left to
  /// the next wait.
  SE_WAIT_SILENT = 1,
  /// A binding polls to learn what it may free. The program cannot count on
  /// that, so it hides no race on the runtime's own memory either.
  SE_WAIT_INCIDENTAL = 2
};

/// Says what the calling thread's waits and polls are for from now on, and
/// gives what they were for.
SE_API se_wait_purpose se_check_set_wait_purpose(se_wait_purpose purpose);

SE_END_C

#endif // STREAMEXECUTOR_C_CHECK_H

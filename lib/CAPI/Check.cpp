//===- Check.cpp - What a binding tells the checker -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CAPI/Check.h"

#include "Core/Checker/Arguments.h"
#include "Core/Checker/Checker.h"
#include "Core/Checker/Waits.h"

using namespace streamexecutor;
using namespace streamexecutor::detail;

static thread_local SourceLocation NextBufferSite;

bool se_check_is_on() {
  // Opening a device reports a wrong setting.
  consumeError(startCheckerFromEnvironment());
  return isChecking();
}

void se_check_set_site(const se_site *Site) {
  if (isChecking())
    NextBufferSite = keepOperation("", Site).Where;
}

Error detail::giveNew(Expected<MemoryRange> Made, BufferShadow::OriginTy Origin,
                      se_memory *Out) {
  if (isChecking())
    if (const SourceLocation Where = std::exchange(NextBufferSite, {}); Made)
      BufferShadow::attach(*Made, Origin, Where);
  return give(std::move(Made), Out);
}

se_error *se_check_set_elements(se_kernel *Kernel,
                                const se_argument_type *Types,
                                const SE_ElementType *Elements, size_t Count) {
  return Call(__func__)
      .kernel(Kernel)
      .array(Types, Count, "the array of types")
      .array(Elements, Count, "the array of elements")
      .run([&]() -> Error {
        if (isChecking() && mayCallDriver())
          checkElements(unwrap(Kernel), {Types, Count}, {Elements, Count});
        return Error::success();
      });
}

se_wait_purpose se_check_set_wait_purpose(se_wait_purpose Purpose) {
  return std::exchange(WaitPurpose, Purpose <= SE_WAIT_INCIDENTAL
                                        ? Purpose
                                        : se_wait_purpose{SE_WAIT_OF_PROGRAM});
}

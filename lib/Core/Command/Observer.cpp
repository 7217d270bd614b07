//===- Observer.cpp - Seeing each command that is submitted ---------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Core/Command/Observer.h"

namespace streamexecutor::detail {

void Observer::setEnabled(bool Enable) {
  if (!std::exchange(IsListed, true))
    for (Next = First; !First.compare_exchange_weak(Next, this);)
      ;
  if (IsEnabled.exchange(Enable) != Enable)
    ProcessState += Enable ? OneObserver : -OneObserver;
}

Error Observer::observeFrom(Observer *Next, DeviceImpl &Device, Timeline *On,
                            const Command &C,
                            llvm::function_ref<Error()> Submit) {
  while (Next && !Next->IsEnabled)
    Next = Next->Next;
  if (!Next)
    return Submit();
  return Next->observe(Device, On, C, [&] {
    return observeFrom(Next->Next, Device, On, C, Submit);
  });
}

void Observer::noteWaitToAll(Timeline &On) {
  for (Observer *O = First; O; O = O->Next)
    if (O->IsEnabled)
      O->noteWait(On);
}

} // namespace streamexecutor::detail

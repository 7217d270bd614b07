//===- ArgumentList.cpp - Arguments put together at run time --------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "CAPI/Call.h"

using namespace streamexecutor;
using namespace streamexecutor::detail;

se_error *se_argument_list_create(const se_argument_list *Original,
                                  se_argument_list **Out) {
  Call C(__func__);
  if (Original)
    C.handle(Original);
  return C.result(Out).run([&]() -> Error {
    Object *Made =
        Original ? new ArgumentList(unwrap(Original)) : new ArgumentList;
    *Out = reinterpret_cast<se_argument_list *>(Made);
    return Error::success();
  });
}

se_error *se_argument_list_set(se_argument_list *List, size_t Index,
                               se_argument_type Type, const void *Data,
                               size_t Bytes) {
  return Call(__func__).handle(List).run(
      [&] { return unwrap(List).set(Index, Type, Data, Bytes); });
}

se_error *se_argument_list_set_elements(se_argument_list *List, size_t Index,
                                        SE_ElementType Elements) {
  return Call(__func__).handle(List).run(
      [&] { return unwrap(List).setElements(Index, Elements); });
}

se_error *se_argument_list_describe(const se_argument_list *List,
                                    se_arguments *Out) {
  return Call(__func__).handle(List).result(Out).run([&]() -> Error {
    *Out = unwrap(List).get();
    return Error::success();
  });
}

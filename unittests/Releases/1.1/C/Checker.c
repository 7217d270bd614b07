//===- Checker.c - What a binding tells the checker -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
///   release-1.1-c-checker DATA-OF-1.0 PLATFORM
///
/// The platform takes PTX.
///
//===----------------------------------------------------------------------===//

#include "Check.h"

static void checkRace(se_stream *First, se_stream *Second) {
  se_check_set_site(&(se_site){NULL, "allocator.py", 3});
  se_memory X = makeFloats(First, 1);
  OK(fill(Second, &X, 1));
  CHECK(se_check_set_wait_purpose(SE_WAIT_SILENT) == SE_WAIT_OF_PROGRAM);
  OK(se_stream_wait(Second));
  CHECK(se_check_set_wait_purpose(SE_WAIT_OF_PROGRAM) == SE_WAIT_SILENT);

  se_error *Finding = se_stream_wait(Second);
  CHECK(strstr(se_error_message(Finding), "allocator.py"));
  FAILS(Finding, SE_ERROR_HAZARD);
  FAILS(se_stream_take_error(Second), SE_ERROR_HAZARD);
  CHECK(holds(&X, 1));
  se_memory_release(&X);
}

static void checkElements(se_stream *Stream, se_module *Module) {
  const se_argument_type Types[] = {Signature[1], Signature[0]};
  const SE_ElementType Elements[2] = {{SE_ELEMENT_INTEGER, 4}};
  const se_launch_config One = {sizeof(One), {1, 1, 1}, .block = {1, 1, 1}};
  se_kernel *Put;
  se_argument_list *List;
  se_memory X = makeFloats(Stream, 0);
  OK(se_module_get_kernel(Module, "put<float>", &Put));
  OK(se_check_set_elements(Put, Types, Elements, 2));
  OK(se_argument_list_create(NULL, &List));
  OK(se_argument_list_set(List, 0, Types[0], &X, sizeof(void *)));
  OK(se_argument_list_set(List, 1, Types[1], &(float){1}, sizeof(float)));
  OK(se_launch_list(Stream, Put, &One, List));
  FAILS(se_stream_wait(Stream), SE_ERROR_HAZARD);
  se_release(List);
  se_kernel_release(Put);
  se_memory_release(&X);
}

int main(int ArgumentCount, char **Arguments) {
  CHECK(ArgumentCount == 3 && !setenv("SE_CHECK", "1", 1) &&
        !unsetenv("SE_CHECK_LOG"));
  se_device *Device = openDevice(Arguments[2]);
  CHECK(se_check_is_on());
  char Path[4096];
  se_module *Module;
  se_stream *First, *Second;
  snprintf(Path, sizeof(Path), "%s/kernels.ptx", Arguments[1]);
  OK(se_module_load_file(Device, Path, &Module));
  OK(se_stream_create(Device, &First));
  OK(se_stream_create(Device, &Second));
  checkRace(First, Second);
  checkElements(First, Module);
  se_stream_release(First);
  se_stream_release(Second);
  se_module_release(Module);
  se_device_release(Device);
  return 0;
}

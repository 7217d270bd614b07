//===- Errors.c - Errors, and how they stay on a stream -------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Client.h"

static void checkOwnError(void) {
  CHECK(!strcmp(se_error_message(NULL), "success") &&
        !se_error_get_details(NULL));
  CHECK(se_error_kind(NULL) == SE_ERROR_UNKNOWN);
  se_error *Mine = se_error_create(SE_ERROR_OUT_OF_MEMORY, "my own cause");
  se_error_set_site(Mine, &(se_site){"myCall", "mine.py", 7});
  const se_error_details *Details = se_error_get_details(Mine);
  CHECK(Details->kind == SE_ERROR_OUT_OF_MEMORY &&
        !strcmp(Details->cause, "my own cause") && !*Details->kernel_name);
  CHECK(!strcmp(Details->site.operation, "myCall") &&
        !strcmp(Details->site.file, "mine.py") && Details->site.line == 7);
  CHECK(strstr(se_error_message(Mine), "my own cause"));
  se_release(Mine);
}

void checkErrors(const Client *C) {
  checkOwnError();
  se_release(NULL);
  FAILS(se_stream_wait(NULL), SE_ERROR_INVALID_ARGUMENT);
  FAILS(se_stream_wait((se_stream *)C->Device), SE_ERROR_INVALID_ARGUMENT);

  se_memory X = makeFloats(C->Stream, 1);
  se_launch_config Config = Shape;
  Config.site = (se_site){NULL, "mine.c", 12};
  se_error *Refusal = se_launch(C->Stream, C->Saxpy, &Config, NULL, 0);
  const se_error_details *Details = se_error_get_details(Refusal);
  CHECK(Details && !strcmp(Details->kernel_name, "saxpy") &&
        Details->site.line == 12 &&
        !strcmp(Details->site.operation, "se_launch"));
  FAILS(Refusal, SE_ERROR_INVALID_ARGUMENT);

  FAILS(fill(C->Stream, &X, 2), SE_ERROR_INVALID_ARGUMENT);
  FAILS(se_stream_get_status(C->Stream), SE_ERROR_INVALID_ARGUMENT);
  FAILS(se_stream_wait(C->Stream), SE_ERROR_INVALID_ARGUMENT);
  FAILS(se_stream_take_error(C->Stream), SE_ERROR_INVALID_ARGUMENT);
  OK(se_stream_get_status(C->Stream));
  CHECK(holds(&X, 1));
  se_memory_release(&X);
}

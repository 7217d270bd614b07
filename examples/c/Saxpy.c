//===- Saxpy.c - A compiler's back end, in C ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//
///
/// \file
/// Run it as `saxpy cuda` or `saxpy ptx-cpu`, or with no argument for the best.
///
//===----------------------------------------------------------------------===//

#include "streamexecutor-c/StreamExecutor.h"

#include <stdio.h>
#include <stdlib.h>

/// What a code generator might emit for `y[i] = a * x[i] + y[i]`.
static const char PTX[] =
    ".version 6.4\n"
    ".target sm_50\n"
    ".address_size 64\n"
    ".visible .entry saxpy(.param .f32 a, .param .u64 x, .param .u64 y) {\n"
    "  .reg .u32 %i, %block, %size;\n"
    "  .reg .u64 %x, %y;\n"
    "  .reg .f32 %a, %from, %to;\n"
    "  mov.u32 %i, %tid.x;\n"
    "  mov.u32 %block, %ctaid.x;\n"
    "  mov.u32 %size, %ntid.x;\n"
    "  mad.lo.u32 %i, %block, %size, %i;\n"
    "  ld.param.f32 %a, [a];\n"
    "  ld.param.u64 %x, [x];\n"
    "  ld.param.u64 %y, [y];\n"
    "  mad.wide.u32 %x, %i, 4, %x;\n"
    "  mad.wide.u32 %y, %i, 4, %y;\n"
    "  ld.f32 %from, [%x];\n"
    "  ld.f32 %to, [%y];\n"
    "  fma.rn.f32 %to, %a, %from, %to;\n"
    "  st.f32 [%y], %to;\n"
    "}\n";

enum { Threads = 256, Blocks = 16, Count = Threads * Blocks };

/// Ends the program on a failure, with status 77 if this machine lacks the
/// driver.
static void check(se_error *Failure) {
  if (!Failure)
    return;
  const bool LacksDriver =
      se_error_kind(Failure) == SE_ERROR_DRIVER_UNAVAILABLE;
  fprintf(stderr, "error: %s\n", se_error_message(Failure));
  se_error_release(Failure);
  exit(LacksDriver ? 77 : 1);
}

int main(int Argc, char **Argv) {
  se_device *Device;
  se_stream *Stream;
  se_module *Module;
  se_kernel *Kernel;
  check(se_device_open(Argc > 1 ? Argv[1] : NULL, 0, &Device));
  check(se_stream_create(Device, &Stream));
  check(se_module_load(Device, PTX, sizeof(PTX), NULL, &Module));
  check(se_module_get_kernel(Module, "saxpy", &Kernel));

  static float Host[Count];
  for (int I = 0; I < Count; ++I)
    Host[I] = (float)I;
  float A = 2, One = 1;
  void *X, *Y;
  check(se_malloc(Stream, sizeof(Host), &X));
  check(se_malloc(Stream, sizeof(Host), &Y));
  check(se_memcpy(Stream, X, Host, sizeof(Host)));
  check(se_memfill(Stream, Y, &One, sizeof(One), Count));

  const se_launch_config Config = {.struct_size = sizeof(Config),
                                   .grid = {Blocks, 1, 1},
                                   .block = {Threads, 1, 1}};
  void *Parameters[] = {&A, &X, &Y};
  check(se_launch(Stream, Kernel, &Config, Parameters, 3));
  check(se_memcpy(Stream, Host, Y, sizeof(Host)));

  // The work may still be running, and keeps what it needs.
  check(se_free(Stream, X));
  check(se_free(Stream, Y));
  se_kernel_release(Kernel);
  se_module_release(Module);
  check(se_stream_wait(Stream));

  int Wrong = 0;
  for (int I = 0; I < Count; ++I)
    Wrong += Host[I] != (float)(2 * I + 1);
  const SE_DeviceProperties *Properties;
  check(se_device_get_properties(Device, &Properties));
  printf("%d of %d results are right on %s\n", Count - Wrong, Count,
         Properties->Name);
  se_stream_release(Stream);
  se_device_release(Device);
  return Wrong != 0;
}

//===- TensorMaps.c - A kernel's copy through a tensor map ----------------===//
//
// SPDX-License-Identifier: Apache-2.0
//
//===----------------------------------------------------------------------===//

#include "Client.h"

/// Fills a box of 16 words, at column 8 of row 1, with the threads' numbers.
static const char StampPTX[] =
    ".version 8.0\n"
    ".target sm_90\n"
    ".address_size 64\n"
    ".visible .entry stamp(.param .align 64 .b8 map[128]) {\n"
    "  .shared .align 128 .b8 box[64];\n"
    "  .reg .u32 %at, %t;\n"
    "  .reg .u64 %map;\n"
    "  .reg .pred %first;\n"
    "  mov.u64 %map, map;\n"
    "  cvta.param.u64 %map, %map;\n"
    "  mov.u32 %t, %tid.x;\n"
    "  mov.u32 %at, box;\n"
    "  mad.lo.u32 %at, %t, 4, %at;\n"
    "  st.shared.u32 [%at], %t;\n"
    "  fence.proxy.async;\n"
    "  bar.sync 0;\n"
    "  setp.eq.u32 %first, %t, 0;\n"
    "  @%first cp.async.bulk.tensor.2d.global.shared::cta.bulk_group\n"
    "      [%map, {8, 1}], [box];\n"
    "  cp.async.bulk.commit_group;\n"
    "  cp.async.bulk.wait_group 0;\n"
    "  ret;\n"
    "}\n";

static void stampThrough(const Client *C, SE_TensorMap *Map, void *Tensor) {
  const se_launch_config Config = {
      sizeof(Config), {1, 1, 1}, .block = {16, 1, 1}};
  uint32_t Words[16][16];
  se_module *Module;
  se_kernel *Stamp;
  OK(se_module_load(C->Device, StampPTX, strlen(StampPTX), NULL, &Module));
  OK(se_module_get_kernel(Module, "stamp", &Stamp));
  OK(se_memfill(C->Stream, Tensor, &(uint32_t){99}, 4, Count));
  OK(se_launch(C->Stream, Stamp, &Config, (void *[]){Map}, 1));
  OK(se_memcpy(C->Stream, Words, Tensor, Bytes));
  OK(se_stream_wait(C->Stream));
  CHECK(Map->Words[0] == (uintptr_t)Tensor);
  CHECK(Words[1][7] == 99 && Words[1][8] == 0 && Words[2][15] == 15 &&
        Words[3][8] == 99);
  se_kernel_release(Stamp);
  se_module_release(Module);
}

void checkTensorMaps(const Client *C) {
  SE_TensorLayout Layout = {sizeof(Layout),
                            SE_TENSOR_UINT32,
                            .Rank = 2,
                            .Extents = {16, 16},
                            .Strides = {64},
                            .Box = {8, 2},
                            .L2Promotion = SE_PROMOTE_128_BYTES};
  SE_TensorMap Map;
  se_memory X = makeFloats(C->Stream, 0);
  void *Tensor;
  OK(se_memory_get_address(&X, &Tensor));
  if (has(C->Device, SE_CAPABILITY_TENSOR_MAPS)) {
    OK(se_tensor_map_create(C->Device, Tensor, &Layout, &Map));
    stampThrough(C, &Map, Tensor);
    memset(&Map, 0, sizeof(Map));
    OK(se_tensor_map_create_in_range(C->Device, &X, &Layout, &Map));
    stampThrough(C, &Map, Tensor);
    ++Layout.Extents[1];
    FAILS(se_tensor_map_create_in_range(C->Device, &X, &Layout, &Map),
          SE_ERROR_INVALID_ARGUMENT);
  } else {
    FAILS(se_tensor_map_create(C->Device, Tensor, &Layout, &Map),
          SE_ERROR_UNSUPPORTED);
  }
  se_memory_release(&X);
}

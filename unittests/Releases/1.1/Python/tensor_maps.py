# SPDX-License-Identifier: Apache-2.0
"""A kernel's copy through a tensor map."""

import numpy as np
import streamexecutor as se
from check import device, read, refused, skip, stream, upload

# It fills a box of 16 words, at column 8 of row 1, with the threads' numbers.
STAMP = """
.version 8.0
.target sm_90
.address_size 64
.visible .entry stamp(.param .align 64 .b8 map[128]) {
  .shared .align 128 .b8 box[64];
  .reg .u32 %at, %t;
  .reg .u64 %map;
  .reg .pred %first;
  mov.u64 %map, map;
  cvta.param.u64 %map, %map;
  mov.u32 %t, %tid.x;
  mov.u32 %at, box;
  mad.lo.u32 %at, %t, 4, %at;
  st.shared.u32 [%at], %t;
  fence.proxy.async;
  bar.sync 0;
  setp.eq.u32 %first, %t, 0;
  @%first cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%map, {8, 1}], [box];
  cp.async.bulk.commit_group;
  cp.async.bulk.wait_group 0;
  ret;
}
"""

if device.compute_capability < (9, 0):
    skip("the device has no tensor maps")
stamp = device.load(STAMP).kernel("stamp", ["TensorMap"])
expected = np.full((16, 16), 99)
x, flat = upload(expected, "uint32"), upload(expected.ravel(), "uint32")
expected[1:3, 8:] = np.arange(16).reshape(2, 8)
layout = {"shape": (8, 16), "strides": (16, 1), "dtype": "int32"}
for tensor, options in ((x, {"l2_promotion": 128}), (flat, layout)):
    tensor_map = device.tensor_map(tensor=tensor, box=(2, 8), **options)
    assert isinstance(tensor_map, se.TensorMap) and len(bytes(tensor_map)) == 128
    stream.launch(stamp, tensor_map, grid=1, block=16)
    assert read(tensor.view("uint32", (16, 16))) == expected.tolist()

images = device.allocate((2, 8, 16), "float32")
for box, options in (
    ((1, 2, 8), {"element_strides": (1, 2, 1), "swizzle": 32}),
    ((1, 2, 8), {"fill_nan": True, "round_to_tf32": True}),
    ((4, 16), {"im2col": ((0,), (0,))}),
):
    tensor_map = device.tensor_map(images, box, **options)
    assert bytes(tensor_map)[:8] == images.address.to_bytes(8, "little")
with refused():
    device.tensor_map(x, (2, 8), fill_nan=True)

# SPDX-License-Identifier: Apache-2.0
"""The package as Triton's driver."""

import streamexecutor as se
import streamexecutor.triton
from check import PLATFORM, read, skip, stream, upload

try:
    import torch
    import triton
    import triton.language as tl
except ImportError as error:
    skip(error)
if PLATFORM == "cuda" and not torch.cuda.is_available():
    skip("this PyTorch has no CUDA")


@triton.jit
def add(x, step, BLOCK: tl.constexpr):
    place = x + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(place, tl.load(place) + step)


streamexecutor.triton.use(platform=PLATFORM)
x = torch.zeros(256, device=triton.runtime.driver.active.get_active_torch_device())
compiled = add[(2,)](x, 1.0, BLOCK=128)
launch = streamexecutor.triton.bind(compiled=compiled, grid=(2,))
launch(x, 2.0, 128)
assert x.tolist() == [3] * 256

graph = se.Graph()
for step in (10.0, 100.0):
    with stream.replay(graph):
        add[(2,)](x, step, BLOCK=128)
        launch(x, step, 128)
assert x.tolist() == [223] * 256

buffer = upload([1] * 256)
add[(2,)](buffer, 1.0, BLOCK=128)
assert read(buffer) == [2] * 256

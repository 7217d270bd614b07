"""Compiles kernels with clusters and specialized warps to the PTX beside this. It needs no GPU."""

import re
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon._runtime import GluonASTSource
from triton.experimental.gluon.language.nvidia.hopper import mbarrier


@triton.jit
def transpose(x, out):
    rows, columns = tl.arange(0, 32)[:, None], tl.arange(0, 32)[None, :]
    at = tl.program_id(0) * 1024 + rows * 32 + columns
    tile = tl.load(x + at)
    tl.store(
        out + at, tl.trans(tile) + tl.sum(tile, 0)[None, :] + tl.max(tile, 1)[:, None]
    )


@triton.jit
def product(x, out):
    rows, columns = tl.arange(0, 128)[:, None], tl.arange(0, 32)[None, :]
    a = (tl.load(x + rows * 32 + columns) % 5).to(tl.float16)
    b = (tl.load(x + tl.arange(0, 32)[:, None] * 32 + columns) % 3).to(tl.float16)
    tl.store(out + rows * 32 + columns, tl.dot(a, b).to(tl.int32))


@gluon.jit
def produce(x, stages, full, empty):
    at = gl.arange(0, 128, gl.BlockedLayout([1], [32], [4], [0]))
    for step in range(7):
        mbarrier.wait(empty.index(step % 2), step // 2 % 2 ^ 1)
        stages.index(step % 2).store(
            gl.load(x + (gl.program_id(0) * 7 + step) * 128 + at)
        )
        mbarrier.arrive(full.index(step % 2))


@gluon.jit
def consume(out, stages, full, empty):
    layout: gl.constexpr = gl.BlockedLayout([2], [32], [2], [0])
    total = gl.zeros([128], gl.int32, layout)
    for step in range(7):
        mbarrier.wait(full.index(step % 2), step // 2 % 2)
        words = stages.index(step % 2).load(layout)
        total = total * 3 + words + gl.sum(words, 0)
        mbarrier.arrive(empty.index(step % 2))
    gl.store(out + gl.program_id(0) * 128 + gl.arange(0, 128, layout), total)


@gluon.jit
def pipeline(x, out):
    stages = gl.allocate_shared_memory(
        gl.int32, [2, 128], gl.SwizzledSharedLayout(1, 1, 1, [0])
    )
    full = gl.allocate_shared_memory(gl.int64, [2, 1], mbarrier.MBarrierLayout())
    empty = gl.allocate_shared_memory(gl.int64, [2, 1], mbarrier.MBarrierLayout())
    for stage in gl.static_range(2):
        mbarrier.init(full.index(stage), count=1)
        mbarrier.init(empty.index(stage), count=1)
    gl.warp_specialize(
        [(produce, (x, stages, full, empty)), (consume, (out, stages, full, empty))],
        [2],
        [40],
    )


triton.knobs.compilation.disable_line_info = True
for kernel, source, blocks in (
    (transpose, triton.compiler.ASTSource, 2),
    (product, triton.compiler.ASTSource, 2),
    (pipeline, GluonASTSource, 1),
):
    compiled = triton.compile(
        source(kernel, {"x": "*i32", "out": "*i32"}),
        target=GPUTarget("cuda", 90, 32),
        options={"num_ctas": blocks, "ptx_version": 83},
    )
    path = Path(__file__).with_name(f"triton_{kernel.__name__}.ptx")
    path.write_text(re.sub(r"\s*//.*", "", compiled.asm["ptx"]).lstrip())

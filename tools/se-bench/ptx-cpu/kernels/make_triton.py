"""Compiles the benchmarks' Triton kernels to the PTX files beside this. It needs no GPU."""

import re
from pathlib import Path

import triton
import triton.language as tl


def product(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    n: tl.tensor,
    TILE: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    rows = tl.program_id(1) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(0) * TILE + tl.arange(0, TILE)[None, :]
    depth = tl.arange(0, DEPTH)
    left = a + rows * n + depth[None, :]
    right = b + depth[:, None] * n + columns
    total = tl.zeros((TILE, TILE), tl.float32)
    for done in range(0, n, DEPTH):
        x = tl.load(left, mask=depth[None, :] < n - done, other=0.0)
        y = tl.load(right, mask=depth[:, None] < n - done, other=0.0)
        total = tl.dot(x, y, total, input_precision="ieee")
        left += DEPTH
        right += DEPTH * n
    tl.store(c + rows * n + columns, total, mask=(rows < n) & (columns < n))


def attention(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    n: tl.tensor,
    TILE: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    """`a` has the queries, and `b` the keys and then the values."""
    head = tl.arange(0, 128)
    rows = (tl.program_id(0) * TILE + tl.arange(0, TILE))[:, None] * 128 + head[None, :]
    queries = tl.load(a + rows)
    most = tl.full((TILE,), -1e30, tl.float32)
    weight = tl.zeros((TILE,), tl.float32)
    total = tl.zeros((TILE, 128), tl.float32)
    for done in range(0, n, DEPTH):
        at = (done + tl.arange(0, DEPTH))[:, None] * 128 + head[None, :]
        scores = tl.dot(queries, tl.trans(tl.load(b + at))) * 0.125
        raised = tl.maximum(most, tl.max(scores, 1))
        shares = tl.math.exp2(scores - raised[:, None])
        decay = tl.math.exp2(most - raised)
        weight = weight * decay + tl.sum(shares, 1)
        values = tl.load(b + n * 128 + at)
        total = tl.dot(shares.to(tl.float16), values, total * decay[:, None])
        most = raised
    tl.store(c + rows, total / weight[:, None])


triton.knobs.compilation.disable_line_info = True
for name, kernel, element, capability, tile, depth in (
    ("mma", product, "fp16", 80, 128, 32),
    ("wgmma", product, "fp16", 90, 128, 64),
    ("triton-f32", product, "fp32", 90, 64, 32),
    ("attention", attention, "fp16", 80, 128, 64),
):
    types = {"a": f"*{element}", "b": f"*{element}", "c": "*fp32", "n": "i32"}
    source = triton.compiler.ASTSource(
        triton.jit(kernel),
        types | {"TILE": "constexpr", "DEPTH": "constexpr"},
        {"TILE": tile, "DEPTH": depth},
        {(index,): [["tt.divisibility", 16]] for index in range(len(types))},
    )
    target = triton.backends.compiler.GPUTarget("cuda", capability, 32)
    text = triton.compile(source, target=target).asm["ptx"]
    path = Path(__file__).with_name(f"{name}.ptx")
    path.write_text(re.sub(r"\s*//.*", "", text).lstrip())

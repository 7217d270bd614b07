"""Compiles Triton's products to the PTX files beside this. It needs no GPU."""

import re
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

TYPES = {
    "f16": "fp16",
    "bf16": "bf16",
    "tf32": "fp32",
    "e4m3": "fp8e4nv",
    "s8": "i8",
}


@triton.jit
def matmul(a, b, c, size, a_by_row: tl.constexpr, b_by_row: tl.constexpr):
    m = tl.program_id(0) * 64 + tl.arange(0, 64)[:, None]
    n = tl.program_id(1) * 32 + tl.arange(0, 32)[None, :]
    total = tl.zeros((64, 32), c.dtype.element_ty)
    for first in range(0, size, 32):
        k = first + tl.arange(0, 32)
        x = tl.load(a + (m * size + k[None, :] if a_by_row else k[None, :] * size + m))
        y = tl.load(b + (k[:, None] * size + n if b_by_row else n * size + k[:, None]))
        total = tl.dot(x, y, total, out_dtype=c.dtype.element_ty)
    tl.store(c + m * size + n, total)


@triton.jit
def attention(a, b, c, size):
    """The queries are in `a`. The keys and then the values are in `b`."""
    rows = tl.arange(0, 64)[:, None] * 16 + tl.arange(0, 16)[None, :]
    queries = tl.load(a + rows)
    most = tl.full((64,), -float("inf"), tl.float32)
    weight = tl.zeros((64,), tl.float32)
    total = tl.zeros((64, 16), tl.float32)
    for first in range(0, size, 32):
        at = (first + tl.arange(0, 32))[:, None] * 16 + tl.arange(0, 16)[None, :]
        scores = tl.dot(queries, tl.trans(tl.load(b + at)))
        new_most = tl.maximum(most, tl.max(scores, 1))
        shares = tl.exp2(scores - new_most[:, None])
        scale = tl.exp2(most - new_most)
        weight = weight * scale + tl.sum(shares, 1)
        values = tl.load(b + size * 16 + at)
        total = tl.dot(shares.to(tl.float16), values, total * scale[:, None])
        most = new_most
    tl.store(c + rows, total / weight[:, None])


def write(kernel, element, capability, orders=""):
    factor = "*" + TYPES[element]
    result = "*i32" if element == "s8" else "*fp32"
    signature = {"a": factor, "b": factor, "c": result, "size": "i32"}
    aligned = {(i,): [["tt.divisibility", 16]] for i in range(len(signature))}
    constants = {f"{name}_by_row": order == "r" for name, order in zip("ab", orders)}
    signature |= dict.fromkeys(constants, "constexpr")
    source = triton.compiler.ASTSource(kernel, signature, constants, aligned)
    target = GPUTarget("cuda", capability, 32)
    compiled = triton.compile(source, target=target, options={"ptx_version": 87})
    assert compiled.metadata.shared <= 48 << 10
    name = "-".join(filter(None, (kernel.__name__, element, orders, str(capability))))
    text = re.sub(r"\s*//.*", "", compiled.asm["ptx"]).lstrip()
    Path(__file__).with_name(name + ".ptx").write_text(text)


triton.knobs.compilation.disable_line_info = True
write(matmul, "f16", 80, "rr")
write(matmul, "f16", 90, "rr")
write(matmul, "bf16", 90, "cc")
write(matmul, "tf32", 90, "rc")
write(matmul, "e4m3", 90, "rc")
write(matmul, "s8", 90, "rr")
write(attention, "f16", 80)
write(attention, "f16", 90)

"""Compiles the oracle's Triton kernels to the PTX files beside this. It needs no GPU."""

import re
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def scan(x, out):
    at = tl.program_id(0) * 256 + tl.arange(0, 256)
    words = tl.load(x + at, mask=at % 7 != 0, other=5)
    tl.store(out + at, tl.cumsum(words) + tl.argmax(words, 0))


@triton.jit
def product(x, out):
    at = tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)[None, :]
    total = tl.zeros((16, 16), tl.float32)
    for step in range(3):
        a = (tl.load(x + at + 256 * (tl.program_id(0) + step)) % 5).to(tl.float16)
        b = (tl.load(x + at + 256 * step + 1) % 3).to(tl.float16)
        total = tl.dot(a, tl.trans(b), total)
    tl.store(out + tl.program_id(0) * 256 + at, total.to(tl.int32))


@triton.jit
def near_norm(x, out):
    at = tl.arange(0, 256)
    reals = (tl.load(x + at) >> 16).to(tl.float32) / 4096
    centred = reals - tl.sum(reals) / 256
    scaled = tl.sigmoid(centred * tl.rsqrt(tl.sum(centred * centred) / 256))
    tl.store(out + at, scaled.to(tl.int32, bitcast=True))


@triton.jit
def scatter(x, out):
    at = tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.atomic_add(out + (tl.load(x + at) & 1023), tl.randint(7, at).to(tl.int32))


triton.knobs.compilation.disable_line_info = True
for kernel in (scan, product, near_norm, scatter):
    source = triton.compiler.ASTSource(kernel, {"x": "*i32", "out": "*i32"})
    text = triton.compile(source, target=GPUTarget("cuda", 80, 32)).asm["ptx"]
    path = Path(__file__).with_name(f"triton_{kernel.__name__}.ptx")
    path.write_text(re.sub(r"\s*//.*", "", text).lstrip())

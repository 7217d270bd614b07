"""Compiles Triton kernels with tensor descriptors to the PTX files beside this. It needs no GPU."""

import re
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def shift(source, target):
    row = tl.program_id(0) * 32
    tile = source.load([row - 5, 16])
    target.store([row, 0], tile * 3 + tl.max(tile, 1)[:, None])
    target.atomic_add([row, 32], tile)


@triton.jit
def on_device(x, out, rows, columns):
    source = tl.make_tensor_descriptor(x, [rows, columns], [columns, 1], [32, 32])
    shift(
        source, tl.make_tensor_descriptor(out, [rows, columns], [columns, 1], [32, 32])
    )


@triton.jit
def from_host(source, target):
    shift(source, target)


DEVICE = {"x": "*i32", "out": "*i32", "rows": "i32", "columns": "i32"}
HOST = dict.fromkeys(["source", "target"], "tensordesc<i32[32, 32]>")

triton.knobs.compilation.disable_line_info = True
for kernel, signature, capability in (
    (on_device, DEVICE, 90),
    (on_device, DEVICE, 100),
    (from_host, HOST, 90),
    (from_host, HOST, 120),
):
    # Hopper's code is run by a driver, which may be older than Triton.
    options = {"ptx_version": 87} if capability == 90 else {}
    source = triton.compiler.ASTSource(kernel, signature)
    text = triton.compile(
        source, target=GPUTarget("cuda", capability, 32), options=options
    ).asm["ptx"]
    path = Path(__file__).with_name(f"{kernel.__name__}_{capability}.ptx")
    path.write_text(re.sub(r"\s*//.*", "", text).lstrip())

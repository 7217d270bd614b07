"""Compiles a Triton kernel to softmax.ptx and softmax.json. It needs no GPU."""

import json
import re
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit  # type: ignore
def softmax(
    out: tl.tensor, x: tl.tensor, width: tl.tensor, block: tl.constexpr
) -> None:
    columns = tl.arange(0, block)
    at = tl.program_id(0) * width + columns
    row = tl.load(x + at, mask=columns < width, other=-float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(out + at, powers / tl.sum(powers), mask=columns < width)


def main() -> None:
    types = {"out": "*fp32", "x": "*fp32", "width": "i32", "block": "constexpr"}
    source = triton.compiler.ASTSource(softmax, types, {"block": 1024})
    triton.knobs.compilation.disable_line_info = True
    kernel = triton.compile(source, target=GPUTarget("cuda", 80, 32))
    launch = {"shared": kernel.metadata.shared, "num_warps": kernel.metadata.num_warps}
    here = Path(__file__)
    here.with_suffix(".ptx").write_text(
        re.sub(r"\s*//.*", "", kernel.asm["ptx"]).lstrip()
    )
    here.with_suffix(".json").write_text(json.dumps(launch) + "\n")


if __name__ == "__main__":
    main()

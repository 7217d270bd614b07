# SPDX-License-Identifier: Apache-2.0
"""Compiling and linking CUDA C++."""

import os
import tempfile

import streamexecutor as se
from check import ONE, PLATFORM, device, read, refused, skipping, stream, upload

TEMPLATE = """
#include "times.h"
template <typename T> __global__ void scale(T *x) { int unused; *x = times(*x, BY); }
"""
DECLARATION = "__device__ float times(float, float);"
DEFINITION = "__device__ float times(float x, float by) { return x * by; }"
ARCHITECTURE = "sm_{}{}".format(*device.compute_capability)
OPTIONS = {
    "file_name": "mine.cu",
    "flags": ["-DBY=3"],
    "headers": {"times.h": DEFINITION},
    "instantiations": ["scale<float>"],
}
ABSENT = se.ErrorKind.DRIVER_UNAVAILABLE, se.ErrorKind.UNSUPPORTED


def run(kernel):
    x = upload([2])
    stream.launch(kernel, x, **ONE)
    assert read(x) == [6]


with tempfile.TemporaryDirectory() as os.environ["SE_CACHE_DIR"]:
    with skipping(*ABSENT):
        made = se.compile_cuda(source=TEMPLATE, architecture=ARCHITECTURE, **OPTIONS)
    assert isinstance(made, se.CompiledCode) and not made.is_from_cache
    assert "mine.cu" in made.log and b".entry" in made.code
    assert se.compile_cuda(TEMPLATE, ARCHITECTURE, **OPTIONS).is_from_cache
    run(device.load(made.code)[made.symbols[0]])
    run(device.compile(TEMPLATE, **OPTIONS)["scale<float>"])
    with refused(se.ErrorKind.COMPILE_FAILURE):
        device.compile("not C++", architecture=ARCHITECTURE)

    OPTIONS.update(flags=["-DBY=3", "-rdc=true"], headers={"times.h": DECLARATION})
    for form in ("ptx", "cubin", "lto-ir"):
        parts = [
            se.compile_cuda(source, ARCHITECTURE, output=form, **options).code
            for source, options in (
                (TEMPLATE, OPTIONS),
                (DEFINITION, {"flags": ["-rdc=true"]}),
            )
        ]
        with skipping(*ABSENT):
            linked = se.link_cuda(
                inputs=parts, architecture=ARCHITECTURE, format=form, flags=["-O3"]
            )
        assert linked.code.startswith(b"\x7fELF")
        if PLATFORM == "cuda":
            run(device.load(linked.code)[made.symbols[0]])

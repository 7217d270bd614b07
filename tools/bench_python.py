#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Times launches from Python, and the import, against their rivals.

It needs a GPU, a C compiler, PyTorch, Triton, CuPy and cuda.core. The rivals of a
table run in a new order in each round. A time is the median of the rounds, and a
ratio the median of the rounds' ratios to the table's first row.
"""

import ctypes
import importlib
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cupy
import streamexecutor as se
import streamexecutor.triton
import torch
import triton
import triton.language as tl

Rivals = dict[str, Callable[[], object]]

LAUNCHES = 200
CHAIN = 100
EMPTY = 'extern "C" __global__ void empty(float *, float *, float *, int) {}'
LOOP_IN_C = """
typedef int Launch(void *, unsigned, unsigned, unsigned, unsigned, unsigned,
                   unsigned, unsigned, void *, void **, void **);
void loop(Launch *F, void *Kernel, void *Stream, void **Parameters, int Count) {
  while (Count--)
    F(Kernel, 1, 1, 1, 128, 1, 1, 0, Stream, Parameters, 0);
}
"""


def compare(title: str, rivals: Rivals, units: int = 1, rounds: int = 101) -> None:
    """One call of a rival does `units` of work."""
    times: dict[str, list[float]] = {name: [] for name in rivals}
    chance = random.Random(0)
    for run in rivals.values():
        run()
    for _ in range(rounds):
        for name in chance.sample(list(rivals), len(rivals)):
            torch.cuda.synchronize()
            start = time.perf_counter()
            rivals[name]()
            times[name].append((time.perf_counter() - start) * 1e6 / units)
    print(f"\n{title}")
    baseline = next(iter(times.values()))
    for name, own in times.items():
        ratio = statistics.median(a / b for a, b in zip(own, baseline))
        print(f"  {name:46}{statistics.median(own):12.2f} us{ratio:8.3f}", flush=True)


def repeat(statement: str, **names: object) -> Callable[[], object]:
    """A function that runs a statement LAUNCHES times, with no call around each."""
    code = f"def run():\n for _ in range({LAUNCHES}): {statement}"
    scope: dict[str, Any] = dict(names)
    exec(code, scope)  # noqa: S102
    run: Callable[[], object] = scope["run"]
    return run


def make_driver_rivals(cubin: bytes, addresses: list[int]) -> Rivals:
    driver, module, kernel = (
        ctypes.CDLL("libcuda.so.1"),
        *(ctypes.c_void_p() for _ in "mk"),
    )
    if driver.cuModuleLoadData(
        ctypes.byref(module), cubin
    ) or driver.cuModuleGetFunction(ctypes.byref(kernel), module, b"empty"):
        sys.exit("the driver did not load the kernel")
    values = (ctypes.c_uint64 * 4)(*addresses, 7)
    parameters = (ctypes.c_void_p * 4)(
        *(ctypes.addressof(values) + 8 * i for i in range(4))
    )
    stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
    with tempfile.TemporaryDirectory() as directory:
        library = Path(directory, "loop.so")
        command = ["cc", "-O2", "-shared", "-fPIC", "-xc", "-", "-o", str(library)]
        subprocess.run(command, input=LOOP_IN_C, text=True, check=True)
        loop = ctypes.CDLL(str(library)).loop
    launch = driver.cuLaunchKernel
    return {
        "cuLaunchKernel, from C": lambda: loop(
            launch, kernel, stream, parameters, LAUNCHES
        ),
        "ctypes, packed beforehand": repeat(
            "launch(kernel, 1, 1, 1, 128, 1, 1, 0, stream, parameters, None)",
            **locals(),
        ),
    }


def make_cuda_core_rival(cubin: bytes, addresses: list[int]) -> Callable[[], object]:
    core = importlib.import_module("cuda.core")
    device = core.Device()
    device.set_current()
    return repeat(
        "launch(stream, config, kernel, a, b, c, 7)",
        launch=core.launch,
        stream=device.create_stream(
            se.Device("cuda").borrow_stream(torch.cuda.current_stream())
        ),
        config=core.LaunchConfig(grid=1, block=128),
        kernel=core.ObjectCode.from_cubin(cubin).get_kernel("empty"),
        **dict(zip("abc", addresses)),
    )


def empty(a: "Any", b: "Any", c: "Any", n: tl.int32) -> None:
    pass


def add(a: "Any", step: tl.float32) -> None:
    place = a + tl.arange(0, 128)
    tl.store(place, tl.load(place) + step)


def through(driver: object, run: Callable[[], object]) -> Callable[[], object]:
    def switch_and_run() -> None:
        triton.runtime.driver.set_active(driver)
        run()

    return switch_and_run


def compare_launches(theirs: object, ours: object) -> None:
    device = se.Device("cuda")
    a, b, c = tensors = torch.zeros(3, 128, device="cuda").unbind()
    addresses = [tensor.data_ptr() for tensor in tensors]
    architecture = "sm_{}{}".format(*device.compute_capability)
    cubin = se.compile_cuda(EMPTY, architecture, output="cubin").code
    names: dict[str, Any] = {
        "a": a,
        "b": b,
        "c": c,
        "kernel": device.compile(EMPTY)["empty"],
    }
    on_stream = "stream.launch(kernel, a, b, c, 7, grid=1, block=128)"
    current = device.borrow_stream(torch.cuda.current_stream())
    rivals = make_driver_rivals(cubin, addresses) | {
        "Kernel.launch": repeat(
            "kernel.launch(a, b, c, 7, grid=1, block=128)", **names
        ),
        "Stream.launch, on PyTorch's stream": repeat(
            on_stream, stream=current, **names
        ),
        "Stream.launch, on another": repeat(on_stream, stream=device.stream(), **names),
        "Stream.launch, on an independent one": repeat(
            on_stream, stream=device.stream(independent=True), **names
        ),
        "cuda.core, with raw pointers": make_cuda_core_rival(cubin, addresses),
        "CuPy's RawKernel": repeat(
            "kernel((1,), (128,), (a, b, c, 7), stream=stream)",
            kernel=cupy.RawKernel(EMPTY, "empty"),
            stream=cupy.cuda.Stream.from_external(current),
            **dict(zip("abc", cupy.zeros((3, 128), "float32"))),
        ),
    }
    calls: Rivals = {}
    for name, driver in (("Triton's driver", theirs), ("our driver", ours)):
        triton.runtime.driver.set_active(driver)
        function = triton.jit(empty)
        compiled = function[(1,)](a, b, c, 7)
        rivals[f"a compiled Triton kernel, {name}"] = through(
            driver, repeat("launch(a, b, c, 7)", launch=compiled[(1, 1, 1)], **names)
        )
        calls[name] = through(
            driver, repeat("f[(1,)](a, b, c, 7)", f=function, **names)
        )
    rivals["the same, bound"] = repeat(
        "launch(a, b, c, 7)", launch=streamexecutor.triton.bind(compiled, (1,)), **names
    )
    compare("A launch with three tensors and an integer", rivals, LAUNCHES)
    compare("A call of a triton.jit function", calls, LAUNCHES)


def compare_replays(theirs: object, ours: object) -> None:
    x = torch.zeros(128, device="cuda")
    stream = se.Device("cuda").borrow_stream(torch.cuda.current_stream())
    their_function, our_function = triton.jit(add), triton.jit(add)
    triton.runtime.driver.set_active(ours)
    compiled = our_function[(1,)](x, 0.0)
    bound = streamexecutor.triton.bind(compiled, (1,))
    total = 0

    def make_rival(launch: Callable[..., object], changes: int, replays: bool) -> Any:
        graph, step = se.Graph(), 0

        def queue() -> None:
            for _ in range(changes):
                launch(x, float(step))
            for _ in range(CHAIN - changes):
                launch(x, 1.0)

        def run() -> None:
            nonlocal step, total
            step = (step + 1) % 4
            total += changes * step + CHAIN - changes
            if replays:
                with stream.replay(graph):
                    queue()
            else:
                queue()
            torch.cuda.synchronize()

        return through(ours if replays else theirs, run)

    compare(
        f"{CHAIN} Triton kernels in a chain, until done",
        {
            "JIT calls, Triton's driver": make_rival(their_function[(1,)], 1, False),
            "a replay of bound kernels, one new scalar": make_rival(bound, 1, True),
            "the same, with a new scalar in each": make_rival(bound, CHAIN, True),
            "a replay of compiled[grid], one new scalar": make_rival(
                compiled[(1, 1, 1)], 1, True
            ),
            "a replay of JIT calls, one new scalar": make_rival(
                our_function[(1,)], 1, True
            ),
        },
    )
    if x.tolist() != [total] * len(x):
        sys.exit("the chains gave a wrong sum")


def compare_imports() -> None:
    def make_rival(code: str) -> Callable[[], object]:
        return lambda: subprocess.run([sys.executable, "-c", code], check=True)

    programs = ("import numpy", "import streamexecutor", "pass")
    compare("A new process", {code: make_rival(code) for code in programs}, rounds=11)


def main() -> None:
    theirs = triton.runtime.driver.active
    streamexecutor.triton.use("cuda")
    ours = triton.runtime.driver.active
    print(se.Device("cuda").name, "with Triton", triton.__version__)
    for name, stream in (("default", None), ("side", torch.cuda.Stream())):
        print(f"\nOn PyTorch's {name} stream")
        with torch.cuda.stream(stream):
            compare_launches(theirs, ours)
            compare_replays(theirs, ours)
    compare_imports()


if __name__ == "__main__":
    main()

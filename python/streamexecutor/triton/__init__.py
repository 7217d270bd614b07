# SPDX-License-Identifier: Apache-2.0
"""Runs Triton's kernels through StreamExecutor, with or without a GPU.

Triton imports this package as a back end while it is itself being imported, so
nothing here imports Triton at the top.
"""

import functools
import gc
from collections.abc import Callable, Sequence
from typing import Any

from .. import _native

__all__ = ["bind", "use"]


def use(platform: str | None = None) -> None:
    """Makes StreamExecutor Triton's driver, on "cuda" or on "ptx-cpu".

    With no name, the platform is the one that `Device()` picks.
    """
    from triton.runtime import JITFunction, driver

    from .driver import Driver

    ours = Driver(platform)
    # A function would otherwise go on with what the last driver loaded.
    for function in gc.get_objects():
        if issubclass(type(function), JITFunction):
            function.device_caches.clear()
    driver.set_active(ours)


def bind(compiled: Any, grid: Sequence[int]) -> Callable[..., None]:
    """Gives what `compiled[grid]` gives, less Triton's Python and its launch hooks.

    `compiled` is what a call of a `triton.jit` function returns.
    """
    run = compiled.run
    if not isinstance(compiled.function, _native.Kernel):
        _native.refuse("the kernel was loaded by another driver; call use() first")
    if not 1 <= len(grid) <= 3:
        _native.refuse(f"the grid has {len(grid)} dimensions, and must have 1 to 3")
    x, y, z = (*grid, 1, 1)[:3]
    return functools.partial(run, x, y, z, None, compiled.function, *[None] * 4)

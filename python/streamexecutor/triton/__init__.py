# SPDX-License-Identifier: Apache-2.0
"""Runs Triton's kernels through StreamExecutor, with or without a GPU.

Triton imports this package as a back end while it is itself being imported, so
nothing here imports Triton at the top.
"""

import gc

__all__ = ["use"]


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

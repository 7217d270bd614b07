# SPDX-License-Identifier: Apache-2.0
"""Launches kernels on CUDA, OpenCL or the CPU, with every argument checked."""

import atexit as _atexit
import gc as _gc
import os as _os

from . import _native
from ._errors import Error, ErrorKind
from ._native import (
    Buffer,
    CompiledCode,
    Device,
    Event,
    Graph,
    GraphStatistics,
    Kernel,
    Module,
    Replay,
    Schedule,
    Stream,
    TensorMap,
    Trace,
    TraceEvent,
    __version__,
    compile_cuda,
    device_count,
    link_cuda,
    platform_names,
)

__all__ = [
    "Buffer",
    "CompiledCode",
    "Device",
    "Error",
    "ErrorKind",
    "Event",
    "Graph",
    "GraphStatistics",
    "Kernel",
    "Module",
    "Replay",
    "Schedule",
    "Stream",
    "TensorMap",
    "Trace",
    "TraceEvent",
    "__version__",
    "compile_cuda",
    "device_count",
    "link_cuda",
    "platform_names",
]


def _release_finished(phase: str, info: dict[str, int]) -> None:
    """Lets a full collection free the arrays whose work is done."""
    if phase == "start" and info["generation"] == 2:
        _native.collect()


_native.skip_frames_in(_os.path.dirname(__file__))
_gc.callbacks.append(_release_finished)
_atexit.register(_native.prepare_to_exit)
_atexit.register(_gc.callbacks.remove, _release_finished)

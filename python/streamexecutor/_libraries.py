# SPDX-License-Identifier: Apache-2.0
"""What is known of array libraries beyond DLPack. This imports none of them."""

import operator
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from ._native import Graph


class Library(NamedTuple):
    get_stream: Callable[[int], int] | None = None
    """Gives the handle of its current stream on a CUDA device."""
    get_storage: Callable[[Any], object] | None = None
    """Gives what owns an array's memory, if the array can be given another."""
    is_immutable: bool = False
    is_scalar: bool = False
    """Set for a single value that has an array's protocols."""
    has_host_buffers: bool = False
    """Whether the buffer protocol, if a type has it, is the way to its memory."""


def _get_torch_stream(index: int) -> int:
    return int(sys.modules["torch"].cuda.current_stream(index).cuda_stream)


def _get_cupy_stream(index: int) -> int:
    return int(sys.modules["cupy"].cuda.get_current_stream(index).ptr)


_KNOWN = {
    "torch": Library(_get_torch_stream, operator.methodcaller("untyped_storage")),
    "cupy": Library(_get_cupy_stream),
    "jax": Library(is_immutable=True),
    "jaxlib": Library(is_immutable=True),
}


def find(array_type: type) -> Library:
    for base in array_type.__mro__:
        if known := _KNOWN.get(str(base.__module__).partition(".")[0]):
            return known
    numpy = sys.modules.get("numpy")
    is_scalar = numpy is not None and issubclass(array_type, numpy.generic)
    return Library(is_scalar=is_scalar, has_host_buffers=True)


def find_stream_owner(handle: int) -> object:
    """The object whose end would destroy a library's current stream, if any."""
    if handle and (cupy := sys.modules.get("cupy")):
        current = cupy.cuda.get_current_stream()
        if current.ptr == handle:
            return current
    return None


def get_stream_handle(stream: Any) -> int:
    for name in ("cuda_stream", "ptr"):
        if hasattr(stream, name):
            return int(getattr(stream, name))
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    return operator.index(stream)


def watch_body(graph: Graph) -> object:
    """Enters and returns a context that refuses misplaced work, or gives None."""
    if "torch" not in sys.modules:
        return None
    from ._torch_guard import watch

    return watch(graph)

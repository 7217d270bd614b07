# SPDX-License-Identifier: Apache-2.0
"""Refuses PyTorch operations that would overtake a replay's recorded work."""

from collections.abc import Iterable
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from . import _native


def _list_tensors(value: Any) -> Iterable[Any]:
    if isinstance(value, (list, tuple)):
        for part in value:
            yield from _list_tensors(part)
    elif isinstance(value, torch.Tensor) and value.layout == torch.strided:
        yield value


def _measure(tensor: Any) -> int:
    """The bytes from a tensor's first element to the end of its last."""
    if not tensor.numel():
        return 0
    last = sum((n - 1) * step for n, step in zip(tensor.shape, tensor.stride()))
    return int((last + 1) * tensor.element_size())


class BodyGuard(TorchDispatchMode):
    """An operation in a body runs at once, and the body's launches at its end."""

    def __init__(self, graph: _native.Graph) -> None:
        super().__init__()
        self._graph = graph

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        # Otherwise PyTorch imports its compiler, which takes seconds.
        return False

    def __torch_dispatch__(
        self, func: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        name = func.overloadpacket.__name__
        # These look only at their argument's shape.
        if not (func.is_view or name.endswith("_like") or name.startswith("new_")):
            for index, parameter in enumerate(func._schema.arguments):
                value = args[index] if index < len(args) else kwargs.get(parameter.name)
                writes = bool(parameter.alias_info and parameter.alias_info.is_write)
                for tensor in _list_tensors(value):
                    self._graph._check_overtaking(
                        f"PyTorch's {name}", tensor.data_ptr(), _measure(tensor), writes
                    )
        return func(*args, **kwargs)

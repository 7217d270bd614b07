# SPDX-License-Identifier: Apache-2.0
"""Refuses PyTorch operations that would overtake a replay's recorded work."""

import contextlib
from collections.abc import Iterable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from . import _native


def _list_tensors(value: Any) -> Iterable[Any]:
    if isinstance(value, (list, tuple)):
        for part in value:
            yield from _list_tensors(part)
    elif isinstance(value, torch.Tensor) and value.layout == torch.strided:
        yield value


def _check(graph: _native.Graph, name: str, value: Any, writes: bool) -> None:
    for tensor in _list_tensors(value):
        if tensor.numel():
            last = sum((n - 1) * step for n, step in zip(tensor.shape, tensor.stride()))
            size = (last + 1) * tensor.element_size()
            graph._check_overtaking(
                f"PyTorch's {name}", tensor.data_ptr(), size, writes
            )


class _OperatorGuard(TorchDispatchMode):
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
        if func.is_view:
            # Some, such as reshape, copy if they must.
            result = func(*args, **kwargs)
            if not all(
                torch._C._is_alias_of(t, args[0]) for t in _list_tensors(result)
            ):
                _check(self._graph, name, args[0], writes=False)
            return result
        # These look only at their argument's shape.
        if not (name.endswith("_like") or name.startswith("new_")):
            for index, parameter in enumerate(func._schema.arguments):
                value = args[index] if index < len(args) else kwargs.get(parameter.name)
                writes = bool(parameter.alias_info and parameter.alias_info.is_write)
                _check(self._graph, name, value, writes)
        return func(*args, **kwargs)


class _ConversionGuard(TorchFunctionMode):
    """These methods read a tensor on the CPU with no operator."""

    _NAMES = ("tolist", "numpy", "__array__", "__repr__")

    def __init__(self, graph: _native.Graph) -> None:
        super().__init__()
        self._graph = graph

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if (name := getattr(func, "__name__", "")) in self._NAMES:
            _check(self._graph, name, args[0], writes=False)
        return func(*args, **(kwargs or {}))


def watch(graph: _native.Graph) -> contextlib.ExitStack:
    """An operation in a body runs at once, and the body's launches at its end."""
    guards = contextlib.ExitStack()
    guards.enter_context(_OperatorGuard(graph))
    guards.enter_context(_ConversionGuard(graph))
    return guards

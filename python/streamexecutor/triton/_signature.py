# SPDX-License-Identifier: Apache-2.0
"""How the arguments of a Triton function become its kernel's parameters."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import triton.tools.tensor_descriptor

from .._native import Device, refuse

_NUMBERS = {
    "i1": "int8",
    "u1": "uint8",
    "fp16": "float16",
    "bf16": "bfloat16",
    "f32": "float32",
    "fp32": "float32",
    "fp64": "float64",
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}

# By the number that a descriptor's metadata has for its elements.
_TENSOR_ELEMENTS = (
    *("uint8", "uint16", "uint32", "int32", "uint64", "int64"),
    *("float16", "float32", "float32", "float64", "bfloat16"),
)


def _walk(types: Iterable[Any], values: Iterable[Any]) -> Iterator[tuple[str, Any]]:
    """Pairs types with values, opens tuples, and leaves out constants."""
    for kind, value in zip(types, values):
        if isinstance(kind, tuple):
            yield from _walk(kind, value)
        elif kind != "constexpr":
            yield kind, value


class _Descriptor:
    """A tensor descriptor that was made on the host.

    Its kernel takes a tensor map or, if `lowering` is None, a pointer and flags.
    """

    def __init__(self, kind: str, lowering: dict[str, Any] | None) -> None:
        self._lowering = lowering
        stated = re.search(r"input_rank=(\d+)", kind)
        box = kind.partition("[")[2].partition("]")[0]
        rank = int(stated[1]) if stated else box.count(",") + 1
        fields = triton.tools.tensor_descriptor.TensorDescriptor.__annotations__
        self._flag_count = 2 if "round_f32_to_tf32" in fields else 1
        head = ["void*", *["int64"] * 2 * rank, *["int8"] * self._flag_count]
        self.types: list[str] = [
            *(["TensorMap"] if lowering else head),
            *["int32"] * rank,
            *["int64"] * rank,
        ]

    def expand(self, device: Device, given: Any) -> list[Any]:
        layout = [*given.shape, *given.strides]
        flags = [given.padding == "nan", getattr(given, "round_f32_to_tf32", False)]
        if not (lowering := self._lowering):
            return [given.base, *layout, *flags[: self._flag_count], *layout]
        tensor = given.base
        if isinstance(tensor, triton.runtime.jit.TensorWrapper):
            tensor = tensor.base
        is_im2col = lowering.get("is_im2col")
        tensor_map = device.tensor_map(
            tensor,
            lowering["block_size"],
            shape=given.shape,
            strides=given.strides,
            dtype=_TENSOR_ELEMENTS[lowering["elem_type"]],
            element_strides=given.element_strides if is_im2col else None,
            swizzle=lowering["swizzle"] and 16 << lowering["swizzle"],
            l2_promotion=128,
            fill_nan=flags[0],
            round_to_tf32=flags[1],
            im2col=(given.pixel_box_lower_corner, given.pixel_box_upper_corner)
            if is_im2col
            else None,
        )
        return [tensor_map, *layout]


class Signature:
    def __init__(self, kinds: Iterable[Any], metadata: Any) -> None:
        self._kinds = tuple(kinds)
        self._descriptors: list[_Descriptor] = []
        self.types: list[str] = []
        """One for each parameter, as Module.kernel takes them."""
        lowerings = iter(getattr(metadata, "tensordesc_meta", None) or ())
        for kind, _ in _walk(self._kinds, self._kinds):
            if kind.startswith("tensordesc"):
                self._descriptors.append(_Descriptor(kind, next(lowerings, None)))
                self.types += self._descriptors[-1].types
            else:
                self.types.append("void*" if kind[0] == "*" else _NUMBERS[kind])

        self.is_flat = not self._descriptors and not any(
            isinstance(kind, tuple) for kind in self._kinds
        )
        self.positions = [i for i, k in enumerate(self._kinds) if k != "constexpr"]
        """Those of the arguments that are not constants."""

    def flatten(self, device: Device, arguments: Sequence[Any]) -> list[Any]:
        if self.positions and self.positions[-1] >= len(arguments):
            refuse("the launch has too few arguments for its Triton kernel")
        values: list[Any] = []
        descriptors = iter(self._descriptors)
        for kind, value in _walk(self._kinds, arguments):
            if kind.startswith("tensordesc"):
                values += next(descriptors).expand(device, value)
            else:
                values.append(value)
        return values

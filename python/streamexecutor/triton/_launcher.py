# SPDX-License-Identifier: Apache-2.0
"""Loading and launching one kernel that Triton has compiled."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import triton

from .. import _native
from .._native import Device, Kernel
from ._signature import Signature

_latest = threading.local()


class Launcher:
    """Triton makes one for each compiled kernel, and then asks to load its code."""

    @staticmethod
    def create(platform: str, source: Any, metadata: Any) -> Callable[..., None]:
        launcher = _latest.launcher = Launcher(platform, source, metadata)
        return launcher._native if launcher._is_direct else launcher

    @staticmethod
    def take_latest() -> "Launcher":
        launcher: Launcher = vars(_latest).pop("launcher")
        return launcher

    def __init__(self, platform: str, source: Any, metadata: Any) -> None:
        self._platform = platform
        self._file_name = source.name[:150]
        self._metadata = metadata
        self._signature = Signature(source.signature.values(), metadata)
        if "gsan" in str(getattr(metadata, "instrumentation_mode", "")):
            _native.refuse("Triton's GSan needs Triton's own driver")

        # The last two parameters of every kernel are its scratch memory.
        self._is_direct = (
            platform == "cuda"
            and self._signature.is_flat
            and not metadata.global_scratch_size
            and not metadata.profile_scratch_size
        )
        self._native = _native.TritonLauncher(
            32 * metadata.num_warps,
            metadata.num_ctas,
            metadata.shared,
            bool(metadata.launch_cooperative_grid),
            bool(metadata.launch_pdl),
            self._signature.positions
            if self._is_direct
            else range(len(self._signature.types) + 2),
            2 if self._is_direct else 0,
        ).launch

    def load(self, device: Device, cubin: bytes) -> Kernel:
        self._code = cubin if device.platform == "cuda" else self._read_ptx()
        return self._load_on(device)

    def _load_on(self, device: Device) -> Kernel:
        name = self._metadata.name
        types = [*self._signature.types, "void*", "void*"]
        self._kernel = device.load(self._code, name=name).kernel(name, types)
        return self._kernel

    def _read_ptx(self) -> bytes:
        """Triton gives a driver only the cubin, and keeps the PTX in its cache."""
        cache = triton.runtime.cache.get_cache_manager(self._metadata.hash)
        files = cache.get_group(f"{self._file_name}.json") or {}
        if not (path := files.get(f"{self._file_name}.ptx")):
            _native.refuse(
                f"Triton's cache has no PTX for '{self._metadata.name}'; "
                "is TRITON_STORE_BINARY_ONLY set?"
            )
        return Path(path).read_bytes()

    def _allocate_scratch(self, programs: int, stream: int | None) -> list[Any]:
        """The global scratch and the profiler's. Each is None if it is not needed."""
        allocation = triton.runtime._allocation
        metadata = self._metadata
        blocks = programs * metadata.num_ctas
        scratch = [None, None]
        if size := blocks * metadata.global_scratch_size:
            allocate = allocation._allocator.get()
            scratch[0] = allocate(size, metadata.global_scratch_align, stream)
        if size := blocks * metadata.profile_scratch_size:
            allocate = allocation._profile_allocator.get()
            if isinstance(allocate, allocation.NullAllocator):
                allocate = triton.runtime.driver.active.allocate_default_profile_scratch
            scratch[1] = allocate(size, metadata.profile_scratch_align, stream)
        return scratch

    def __call__(
        self, x: int, y: int, z: int, stream: int | None, function: Kernel, *rest: Any
    ) -> None:
        """`rest` has two kinds of metadata and two hooks, and then the arguments."""
        # A fault on the CPU ends one launch, not every later one.
        device = self._kernel.device
        if self._platform != "cuda" and Device(self._platform) is not device:
            device = self._load_on(Device(self._platform)).device
        self._native(
            *(x, y, z, stream, self._kernel, *rest[:4]),
            *self._signature.flatten(device, rest[4:]),
            *self._allocate_scratch(x * y * z, stream),
        )

# SPDX-License-Identifier: Apache-2.0
"""What Triton asks of a driver: devices, streams, loading and timing."""

import contextlib
import functools
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import triton
from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase

from .. import _native
from .._native import Device, Kernel
from ._launcher import Launcher

_NAME = "streamexecutor"


@functools.cache
def _get_nvidia_driver() -> Any:
    """Making Triton's own driver runs a C compiler, so this is a last resort."""
    return triton.backends.backends["nvidia"].driver()


class _Properties(dict[str, int]):
    """The runtime does not know a GPU's clock rates, but Triton's driver does."""

    device: Device

    def __missing__(self, name: str) -> Any:
        if self.device.platform != "cuda":
            raise KeyError(name)
        return _get_nvidia_driver().utils.get_device_properties(self.device.index)[name]


class _Utils:
    """Triton's `driver.active.utils`."""

    def __init__(self, platform: str) -> None:
        self._platform = platform

    def get_device_properties(self, index: int | None) -> dict[str, int]:
        device = Device(self._platform, index or 0)
        properties = _Properties(
            max_shared_mem=device.max_shared_bytes_per_block,
            max_num_regs=65536,
            multiprocessor_count=device.multiprocessor_count,
            warpSize=device.warp_size,
        )
        properties.device = device
        return properties

    def load_binary(
        self, name: str, cubin: bytes, shared: int, index: int
    ) -> tuple[Kernel, Kernel, int, int, int]:
        kernel = Launcher.take_latest().load(Device(self._platform, index), cubin)
        # Programs divide by the number of registers, of which a CPU reports none.
        registers = kernel.registers_per_thread or 32
        spills = kernel.local_bytes_per_thread // 4
        return kernel, kernel, registers, spills, kernel.max_threads_per_block

    def unload_module(self, module: object) -> None:
        """A kernel is unloaded when nothing refers to it, and its work is done."""

    def cuOccupancyMaxActiveClusters(
        self, kernel: Kernel, shared: int, blocks: int
    ) -> int:
        return kernel.cluster_occupancy(128, blocks, shared)

    def set_printf_fifo_size(self, size: int) -> None:
        if self._platform == "cuda":
            _get_nvidia_driver().utils.set_printf_fifo_size(size)


class _HostEvent:
    def __init__(self, enable_timing: bool = False) -> None:
        self._time = 0.0

    def record(self) -> None:
        self._time = time.perf_counter()

    def elapsed_time(self, end: "_HostEvent") -> float:
        return (end._time - self._time) * 1000


class _HostInterface:
    """Stands for torch.cuda in timing, where each launch has been waited for."""

    Event = _HostEvent

    @staticmethod
    def synchronize() -> None:
        pass

    @staticmethod
    def current_device() -> int:
        return 0


class Driver(DriverBase):
    get_current_device: Callable[[], int]
    get_current_stream: Callable[[int], int]

    def __init__(self, platform: str | None = None) -> None:
        device = Device(platform)
        if device.compute_capability == (0, 0):
            _native.refuse(f"Triton needs PTX, which {device.platform} does not run")
        _native.skip_frames_in(os.path.dirname(triton.__file__))
        self.platform = device.platform
        self.utils = _Utils(self.platform)
        self.launcher_cls = functools.partial(Launcher.create, self.platform)
        self.get_current_device = self._find_current_device
        self.get_current_stream = self._find_current_stream

    def _follow_torch(self) -> bool:
        """Once PyTorch is imported, its current device and stream are ours."""
        if self.platform != "cuda" or not (torch := sys.modules.get("torch")):
            return False
        # Each launch calls these two, so they skip PyTorch's Python.
        torch.cuda.init()
        self.get_current_device = torch._C._cuda_getDevice
        self.get_current_stream = torch._C._cuda_getCurrentRawStream
        return True

    def _find_current_device(self) -> int:
        return self.get_current_device() if self._follow_torch() else 0

    def _find_current_stream(self, index: int) -> int:
        return self.get_current_stream(index) if self._follow_torch() else 0

    @staticmethod
    def is_active() -> bool:
        # Triton refuses to choose between two active drivers.
        if chosen := os.environ.get("TRITON_DEFAULT_BACKEND"):
            return chosen == _NAME
        return isinstance(triton.runtime.driver._active, Driver) and not any(
            backend.driver.is_active()
            for name, backend in triton.backends.backends.items()
            if name != _NAME
        )

    def set_current_device(self, index: int) -> None:
        if self.platform == "cuda":
            self.get_device_interface().set_device(index)

    def get_device_capability(self, index: int | None = None) -> tuple[int, int]:
        index = self.get_current_device() if index is None else index
        return Device(self.platform, index).compute_capability

    def get_current_target(self) -> Any:
        major, minor = self.get_device_capability()
        return GPUTarget("cuda", 10 * major + minor, 32)

    def map_python_to_cpp_type(self, ty: str) -> str:
        return str(triton.backends.nvidia.driver.ty_to_cpp(ty))

    def get_active_torch_device(self) -> Any:
        import torch

        if self.platform == "cuda":
            return torch.device("cuda", self.get_current_device())
        return torch.device("cpu")

    def get_device_interface(self) -> Any:
        if self.platform != "cuda":
            return _HostInterface
        import torch

        return torch.cuda

    def allocate_default_profile_scratch(
        self, size: int, alignment: int, stream: int | None
    ) -> Any:
        import torch

        place = self.get_active_torch_device()
        with torch.cuda.ExternalStream(stream) if stream else contextlib.nullcontext():
            return torch.zeros(size, dtype=torch.int8, device=place)

    def get_benchmarker(self) -> Callable[..., Any]:
        def benchmark(*arguments: Any, **options: Any) -> Any:
            if _native.is_recording():
                _native.refuse(
                    "a kernel cannot be tuned in the body of a replay, where it is "
                    "only recorded; call it once before"
                )
            return triton.testing.do_bench(*arguments, **options)

        return benchmark

    def get_empty_cache_for_benchmark(self) -> Any:
        """Memory whose clearing empties a GPU's L2 cache."""
        if self.platform != "cuda":
            return None
        import torch

        return torch.empty(64 << 20, dtype=torch.int32, device="cuda")

    def clear_cache(self, cache: Any) -> None:
        if cache is not None:
            cache.zero_()

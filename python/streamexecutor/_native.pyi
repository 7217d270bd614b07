# SPDX-License-Identifier: Apache-2.0
"""The package's reference. docs/python.md explains the rules behind it."""

import enum
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NoReturn, SupportsIndex, TypeAlias, final

_Array: TypeAlias = Any
"""A Buffer, or anything with DLPack or the buffer protocol."""
_DType: TypeAlias = object
"""A name such as "float32", or NumPy's or PyTorch's type."""
_Extents: TypeAlias = SupportsIndex | tuple[int, ...] | list[int]
_Path: TypeAlias = str | os.PathLike[str]
_Shape: TypeAlias = int | Sequence[int]
_Format: TypeAlias = Literal["ptx", "cubin", "lto-ir"]

__version__: str

def platform_names() -> list[str]:
    """The known platforms and the plugins that could be loaded. It starts none."""

def device_count(platform: str) -> int: ...

@final
class Device:
    def __new__(cls, platform: str | None = None, index: int = 0) -> Device:
        """With no name, SE_PLATFORM gives it, or else the best is taken.

        Each call gives the same object, unless a lost device can be replaced.
        """

    @property
    def platform(self) -> str: ...
    @property
    def index(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def compute_capability(self) -> tuple[int, int]: ...
    @property
    def multiprocessor_count(self) -> int: ...
    @property
    def warp_size(self) -> int: ...
    @property
    def max_threads_per_block(self) -> int: ...
    @property
    def max_shared_bytes_per_block(self) -> int: ...
    @property
    def total_memory_bytes(self) -> int: ...
    @property
    def free_memory_bytes(self) -> int: ...
    def stream(self, priority: int = 0, *, independent: bool = False) -> Stream:
        """Makes a stream. Lower numbers are scheduled first.

        An independent one does not wait for the current stream of an array's library.
        """

    def borrow_stream(self, stream: object) -> Stream:
        """Wraps PyTorch's or CuPy's stream, any `__cuda_stream__`, or a handle."""

    def event(self, *, timed: bool = False) -> Event: ...
    def allocate(
        self,
        shape: _Shape,
        dtype: _DType = "uint8",
        *,
        kind: Literal["device", "pinned", "managed"] = "device",
    ) -> Buffer:
        """The memory is not initialized."""

    def load(
        self,
        code: _Path | bytes | bytearray | memoryview,
        *,
        name: str | None = None,
        overlap: bool = False,
        line_info: bool = False,
        private: bool = False,
        max_registers: int = 0,
        include_paths: Sequence[_Path] = (),
        definitions: Sequence[str] = (),
    ) -> Module:
        """Loads PTX, a cubin, a fatbin, OpenCL C, or what Module.export_image gave.

        A string of one line with no brace is a path.
        """

    def compile(self, source: str, /, **options: Any) -> Module:
        """Loads what compile_cuda makes, by default for this architecture."""

    def tensor_map(
        self,
        tensor: _Array,
        box: Sequence[int],
        *,
        shape: Sequence[int] | None = None,
        strides: Sequence[int] | None = None,
        dtype: _DType | None = None,
        element_strides: Sequence[int] | None = None,
        swizzle: int = 0,
        l2_promotion: int = 0,
        fill_nan: bool = False,
        round_to_tf32: bool = False,
        im2col: Sequence[Sequence[int]] | None = None,
    ) -> TensorMap:
        """Describes a tensor for PTX's tensor copies.

        Each list starts with the outermost dimension, and strides count elements.
        `swizzle` and `l2_promotion` are in bytes. `im2col` is a lower and an upper
        corner; the box is then the pixels and the channels.
        """

    def wait(self, timeout: float | None = None) -> bool:
        """Waits for all streams. False if `timeout` seconds are over first."""

    def abandon(self, reason: str = "") -> None:
        """On ptx-cpu, stops all work and loses the device. Open it again to go on."""

@final
class Stream:
    @property
    def device(self) -> Device: ...
    @property
    def native_handle(self) -> int:
        """The driver's own, which is valid while this lives."""

    def __cuda_stream__(self) -> tuple[int, int]: ...
    def launch(
        self,
        kernel: Kernel,
        /,
        *arguments: object,
        grid: _Extents,
        block: _Extents,
        shared: int = 0,
        cluster: _Extents | None = None,
        cooperative: bool = False,
        programmatic: bool = False,
        priority: int | None = None,
        carveout_percent: int | None = None,
    ) -> None: ...
    def allocate(self, shape: _Shape, dtype: _DType = "uint8") -> Buffer:
        """Takes memory from the stream's cache, in stream order."""

    def copy(self, destination: _Array, source: _Array) -> None:
        """Queues a copy in any direction. Leave host memory alone until a wait."""

    def fill(self, array: _Array, value: float) -> None: ...
    def callback(self, function: Callable[[], object]) -> None:
        """Runs on another thread, between earlier and later work.

        It may not use a device. The stream's or the device's next wait raises what
        it raised.
        """

    def native(
        self,
        function: Callable[[int | None], object],
        *,
        reads: list[_Array] | tuple[_Array, ...] = (),
        writes: list[_Array] | tuple[_Array, ...] = (),
        version: int = 0,
    ) -> None:
        """Queues a library's work, which `function` gives to the driver's stream.

        A platform with no such streams gives it None, once earlier work is done.
        The lists are all the memory that it touches; with none, it may touch any.
        In a body, cuda calls it at once and captures its work, and other platforms
        call it each time that the work is due. What it raises comes out of the
        call that ran it. A `version` other than zero is your word that the work
        depends only on that and the lists, so that a capture may be kept.
        """

    def while_(self, flag: _Array, body: Callable[[Stream], object]) -> None:
        """Calls `body` once, and queues its work to run while `flag` is not zero.

        The flag is one int32 on the device, which is tested before each round. The
        body is as a replay's, and is given this stream. Where the device cannot
        test the flag itself, queueing waits for each test, and Ctrl-C for the end.
        """

    def if_(self, flag: _Array, body: Callable[[Stream], object]) -> None:
        """The same, for at most one round."""

    def record(self, event: Event) -> None: ...
    def wait_event(self, event: Event) -> None:
        """Holds later work until what the event stands for now is done."""

    def wait_stream(self, stream: Stream) -> None:
        """Holds later work until another stream's work so far is done."""

    def wait(self, timeout: float | None = None) -> bool:
        """Waits for all queued work. False if `timeout` seconds are over first."""

    def replay(self, graph: Graph) -> Replay:
        """A with block whose work is recorded, and queued as one graph at its end."""

    def replay_again(self, graph: Graph) -> None:
        """Queues the work of the graph's latest with block again."""

@final
class Event:
    def wait(self, timeout: float | None = None) -> bool: ...
    def milliseconds_since(self, start: Event) -> float:
        """Waits for both, which must be timed."""

@final
class Buffer:
    @property
    def device(self) -> Device: ...
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> str: ...
    @property
    def nbytes(self) -> int: ...
    @property
    def address(self) -> int: ...
    def data_ptr(self) -> int:
        """The address, as Triton asks for it."""

    def __len__(self) -> int: ...
    def __getitem__(self, rows: int | slice, /) -> Buffer: ...
    def view(self, dtype: _DType, shape: _Shape | None = None) -> Buffer: ...
    def numpy(self) -> Any:
        """Waits for the work that is queued on the buffer, and copies it."""

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Waits for that work too, and shares the memory."""

    def __dlpack_device__(self) -> tuple[int, int]: ...

@final
class Module:
    def __getitem__(self, name: str, /) -> Kernel:
        """Finds a kernel by its symbol, or by its name in the source."""

    def kernel(
        self, name: str, signature: Sequence[str | None] | None = None
    ) -> Kernel:
        """The same, with a type for each parameter, or None for the code's own.

        A type is such as "int32", "const float32*", "void*" or "TensorMap".
        """

    def variable(self, name: str, dtype: _DType = "uint8") -> Buffer: ...
    @property
    def kernel_names(self) -> list[str]: ...
    @property
    def log(self) -> str: ...
    def export_image(self) -> bytes: ...

@final
class Kernel:
    def launch(
        self,
        /,
        *arguments: object,
        grid: _Extents,
        block: _Extents,
        shared: int = 0,
        cluster: _Extents | None = None,
        cooperative: bool = False,
        programmatic: bool = False,
        priority: int | None = None,
        carveout_percent: int | None = None,
    ) -> None:
        """Launches on the current stream of its arrays' library.

        On a platform other than cuda, it waits. In a replay's body, it is recorded.
        """

    @property
    def name(self) -> str:
        """Its symbol."""

    @property
    def demangled_name(self) -> str: ...
    @property
    def device(self) -> Device: ...
    @property
    def registers_per_thread(self) -> int: ...
    @property
    def max_threads_per_block(self) -> int: ...
    @property
    def static_shared_bytes(self) -> int: ...
    @property
    def max_dynamic_shared_bytes(self) -> int: ...
    @property
    def local_bytes_per_thread(self) -> int: ...
    def occupancy(self, block: int, shared: int = 0) -> int:
        """How many such blocks one multiprocessor holds at once."""

    def cluster_occupancy(self, block: int, cluster: int, shared: int = 0) -> int:
        """How many such clusters the whole device holds at once."""

@final
class TensorMap:
    def __bytes__(self) -> bytes: ...

class Schedule(enum.Enum):
    IN_ORDER = 0
    INFERRED = 1

@final
class Graph:
    def __init__(
        self,
        schedule: Schedule = Schedule.IN_ORDER,
        share_scratch_with: Graph | None = None,
    ) -> None: ...
    @property
    def statistics(self) -> GraphStatistics: ...
    def to_dot(self) -> str:
        """The latest replay's commands and dependencies, for Graphviz."""

    def _check_overtaking(
        self, operation: str, address: int, size: int, writes: bool, /
    ) -> None: ...

@final
class GraphStatistics:
    @property
    def replays(self) -> int: ...
    @property
    def builds(self) -> int: ...
    @property
    def patched_nodes(self) -> int: ...
    @property
    def longest_path(self) -> int: ...
    @property
    def scratch_bytes(self) -> int: ...

@final
class Replay:
    def __enter__(self) -> Stream: ...
    def __exit__(self, *raised: object) -> None: ...

@final
class Trace:
    """A with block whose work is timed on the device. Its end waits for that work."""

    def __init__(self, path: _Path | None = None) -> None:
        """With a path, it also writes a file that Perfetto opens."""

    @property
    def events(self) -> list[TraceEvent]:
        """It is empty until the block has ended."""

    def __enter__(self) -> Trace: ...
    def __exit__(self, *raised: object) -> None: ...

@final
class TraceEvent:
    @property
    def kind(self) -> str:
        """One of launch, copy, fill, callback, replay and native."""

    @property
    def name(self) -> str: ...
    @property
    def device_name(self) -> str: ...
    @property
    def stream_id(self) -> int: ...
    @property
    def start_nanoseconds(self) -> int:
        """On the clock of time.monotonic_ns."""

    @property
    def duration_nanoseconds(self) -> int: ...
    @property
    def grid(self) -> tuple[int, int, int]: ...
    @property
    def block(self) -> tuple[int, int, int]: ...
    @property
    def nbytes(self) -> int:
        """The bytes copied or filled, or a launch's shared bytes."""

    @property
    def file(self) -> str: ...
    @property
    def line(self) -> int: ...

@final
class CompiledCode:
    @property
    def code(self) -> bytes: ...
    @property
    def log(self) -> str: ...
    @property
    def symbols(self) -> list[str]:
        """That of each instantiation."""

    @property
    def is_from_cache(self) -> bool: ...

def compile_cuda(
    source: str,
    architecture: str,
    *,
    output: _Format = "ptx",
    file_name: str = "source.cu",
    flags: Sequence[str] = (),
    headers: Mapping[str, str] = {},
    instantiations: Sequence[str] = (),
) -> CompiledCode:
    """Compiles CUDA C++ with NVRTC, through the disk cache. It needs no GPU."""

def link_cuda(
    inputs: Sequence[bytes],
    architecture: str,
    *,
    format: _Format = "ptx",
    flags: Sequence[str] = (),
) -> CompiledCode:
    """Links relocatable code into a cubin."""

# The rest is for the package's own use.

@final
class TritonLauncher:
    def __new__(
        cls,
        threads: int,
        cluster: int,
        shared: int,
        cooperative: bool,
        programmatic: bool,
        picked: Sequence[int],
        null_count: int,
        /,
    ) -> TritonLauncher: ...
    def launch(self, *arguments: object) -> None: ...

def collect() -> None: ...
def is_recording() -> bool: ...
def prepare_to_exit() -> None: ...
def refuse(cause: str, /) -> NoReturn: ...
def skip_frames_in(directory: str, /) -> None: ...

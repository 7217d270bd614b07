# SPDX-License-Identifier: Apache-2.0
"""Other libraries' arrays as arguments, and Buffers in other libraries."""

import array
import contextlib
import gc
import weakref

import numpy as np
import pytest
import streamexecutor as se
from support import KERNELS, held, open_or_skip, refused, run_python, upload


class OnlyDLPack:
    def __init__(self, inner):
        self.inner = inner

    def __dlpack__(self, **options):
        return self.inner.__dlpack__(**options)


class OldDLPack(OnlyDLPack):
    def __dlpack__(self, stream=None):
        return self.inner.__dlpack__()


def make_array(library, device, values):
    values = np.asarray(values, "float32")
    place = "cuda" if device.platform == "cuda" else "cpu"
    if library == "buffer":
        return upload(device, values)
    if library == "torch":
        return pytest.importorskip("torch").tensor(values, device=place)
    if library == "jax":
        jax = pytest.importorskip("jax")
        # JAX finishes a transfer in a callback, which would queue behind a test's own.
        return jax.device_put(values, jax.devices(place)[0]).block_until_ready()
    if (library == "cupy") != (place == "cuda"):
        pytest.skip(f"{library} has no arrays there")
    if library == "cupy":
        return pytest.importorskip("cupy").asarray(values)
    if library == "array":
        return array.array("f", values)
    return {"numpy": np.array, "dlpack": OnlyDLPack, "old": OldDLPack}[library](values)


def read(stream, source, count):
    out = np.empty(count, "float32")
    stream.copy(out, source)
    stream.wait()
    return out.tolist()


WRITABLE = ["buffer", "numpy", "array", "dlpack", "old", "torch", "cupy"]


@pytest.mark.parametrize("library", WRITABLE)
def test_a_kernel_writes_in_place(device, stream, kernels, library):
    x, y = (make_array(library, device, v) for v in ([1, 2, 3], [10, 20, 30]))
    stream.launch(kernels["axpy"], 2, x, y, 3, grid=1, block=32)
    assert read(stream, y, 3) == [12, 24, 36]
    kernels["axpy"].launch(1, x, y, 2, grid=1, block=32)
    device.wait()
    assert read(stream, y, 3) == [13, 26, 36]


@pytest.mark.parametrize("library", ["buffer", "numpy", "torch", "cupy"])
def test_a_slice_starts_at_its_offset(device, stream, kernels, library):
    x = make_array(library, device, [1, 2, 3, 4])
    stream.launch(kernels["axpy"], 10, x[:2], x[2:], 2, grid=1, block=32)
    assert read(stream, x, 4) == [1, 2, 13, 24]


def test_jax_arrays_are_read_only(device, stream, kernels):
    x, y = make_array("jax", device, [1, 2]) * 2, upload(device, [1, 1])
    stream.launch(kernels["axpy"], 1, x, y, 2, grid=1, block=32)
    assert y.numpy().tolist() == [3, 5]
    with refused("argument 2", "is read-only"):
        stream.launch(kernels["axpy"], 1, y, x, 2, grid=1, block=32)


@pytest.mark.parametrize("wrap", [np.asarray, OnlyDLPack])
def test_a_read_only_array_may_only_be_read(cpu, wrap):
    module = cpu.load(KERNELS)
    x, y = np.ones(2, "float32"), np.ones(2, "float32")
    x.flags.writeable = False
    module["axpy"].launch(1, wrap(x), y, 2, grid=1, block=32)
    assert y.tolist() == [2, 2]
    with refused("argument 2", "is read-only"):
        module["axpy"].launch(1, y, wrap(x), 2, grid=1, block=32)
    with refused("the destination is read-only"):
        cpu.stream().copy(wrap(x), y)
    vouched = module.kernel("axpy", [None, None, "const float32*", None])
    vouched.launch(1, y, wrap(x), 0, grid=1, block=32)


@pytest.mark.parametrize("library", ["numpy", "torch", "cupy"])
def test_layout_and_elements_are_checked(device, stream, kernels, library):
    x = make_array(library, device, np.ones((4, 4)))
    doubles = x.double() if library == "torch" else x.astype("float64")
    for bad, phrase in [
        (x.T, "is not contiguous"),
        (x[:, :2], "is not contiguous"),
        (x[0][::2], "is not contiguous"),
        (doubles, "holds float64, but the kernel takes float32"),
        (x > 0, "holds bool"),
        ([1.0], "is of type list"),
        (4, "is 4, but the kernel takes const float32*"),
        (bytes(8), "is of type bytes"),
    ]:
        with refused("argument 1", phrase):
            stream.launch(kernels["axpy"], 1, bad, x, 1, grid=1, block=32)
    for good in (x[:1], x[:0], x[:1, :2], x[:0].T):
        stream.launch(kernels["axpy"], 1, good, x, 0, grid=1, block=32)
    assert stream.wait()


def test_arrays_of_no_use_are_refused(cpu):
    shape = cpu.load(KERNELS)["shape"]
    for dtype in (">i4", object):
        with refused("of no use to a device"):
            shape.launch(np.zeros(3, dtype), grid=1, block=1)
    with refused("numpy.ndarray does not share its memory"):
        shape.launch(np.zeros(3, "datetime64[s]"), grid=1, block=1)
    with refused("holds int16", "holds float16"):
        cpu.stream().copy(np.zeros(3, "float16"), np.zeros(3, "int16"))
    with refused("resolve_conj"):
        shape.launch(
            pytest.importorskip("torch").tensor([1j, 1j]).conj(), grid=1, block=1
        )


def test_an_array_of_another_device_is_refused(cpu, gpu):
    torch = pytest.importorskip("torch")
    mismatch = se.ErrorKind.DEVICE_MISMATCH
    on_cpu, on_gpu = cpu.load(KERNELS)["shape"], gpu.load(KERNELS)["shape"]
    for bad in (np.zeros(3, "int32"), torch.zeros(3)):
        with refused("is on the CPU", "cuda device 0", kind=mismatch):
            on_gpu.launch(bad, grid=1, block=1)
    with refused("is on CUDA device 0", "ptx-cpu", kind=mismatch):
        on_cpu.launch(torch.zeros(3, device="cuda"), grid=1, block=1)
    pinned = torch.zeros(3, dtype=torch.int32).pin_memory()
    on_gpu.launch(pinned, grid=1, block=1)
    gpu.wait()
    assert pinned.tolist() == [1, 1, 0]


def test_a_buffer_or_kernel_of_another_device_is_refused(cpu):
    host, shape = open_or_skip("host"), cpu.load(KERNELS)["shape"]
    with refused("argument 0", kind=se.ErrorKind.DEVICE_MISMATCH):
        shape.launch(host.allocate(12), grid=1, block=1)
    with refused("the kernel", kind=se.ErrorKind.DEVICE_MISMATCH):
        host.stream().launch(shape, np.zeros(3, "int32"), grid=1, block=1)


@pytest.mark.parametrize("library", ["numpy", "dlpack", "torch", "cupy", "jax"])
def test_an_array_lives_until_its_work_is_done(device, stream, kernels, library):
    axpy, y = kernels["axpy"], upload(device, [0])
    inputs = [make_array(library, device, [i]) for i in range(200)]
    watched = [weakref.ref(x) for x in inputs]
    with held(stream):
        while inputs:
            stream.launch(axpy, 1, inputs.pop(), y, 1, grid=1, block=1)
        gc.collect()
        assert all(w() is not None for w in watched)
    stream.wait()
    assert all(w() is None for w in watched)
    assert y.numpy() == [sum(range(200))]


def test_an_array_that_is_used_again_is_kept_again(cpu):
    stream, axpy = cpu.stream(), cpu.load(KERNELS)["axpy"]
    x, y = np.ones(1, "float32"), np.zeros(1, "float32")
    watched = weakref.ref(x)
    stream.launch(axpy, 1, x, y, 1, grid=1, block=1)
    stream.wait()
    with held(stream):
        stream.launch(axpy, 1, x, y, 1, grid=1, block=1)
        del x
        assert watched() is not None
    stream.wait()
    assert (watched(), y) == (None, [2])


def test_finished_work_frees_only_its_own_arrays(cpu):
    stream, axpy, done = cpu.stream(), cpu.load(KERNELS)["axpy"], cpu.event()
    first, second, y = (np.ones(1, "float32") for _ in range(3))
    watched = weakref.ref(first), weakref.ref(second)
    with contextlib.ExitStack() as later:
        with held(stream):
            stream.launch(axpy, 1, first, y, 1, grid=1, block=1)
            gc.collect()
            stream.record(done)
            later.enter_context(held(stream))
            stream.launch(axpy, 1, second, y, 1, grid=1, block=1)
        del first, second
        done.wait()
        gc.collect()
        assert [w() is None for w in watched] == [True, False]
    stream.wait()


def test_a_tensors_memory_outlives_its_replacement(device, stream, kernels):
    x, y = make_array("torch", device, [1] * 4096), upload(device, [0])
    memory = x.data_ptr()
    other = x.clone()
    with held(stream):
        stream.launch(kernels["axpy"], 1, x, y, 1, grid=1, block=1)
        x.data = other
        assert memory not in [
            t.data_ptr() for t in [x.new_empty(4096) for _ in range(8)]
        ]
    assert y.numpy() == [1]


def test_arrays_are_let_go_without_a_wait(cpu):
    stream, axpy = cpu.stream(), cpu.load(KERNELS)["axpy"]
    done, y, watched = cpu.event(), np.zeros(1, "float32"), []
    for _ in range(1000):
        x = np.ones(1, "float32")
        watched.append(weakref.ref(x))
        stream.launch(axpy, 1, x, y, 1, grid=1, block=1)
        stream.record(done)
        done.wait()
    assert sum(w() is not None for w in watched) < 300


def test_a_dropped_stream_keeps_its_arrays(cpu):
    stream, x, y = cpu.stream(), np.ones(1, "float32"), np.zeros(1, "float32")
    watched, done = weakref.ref(x), cpu.event()
    with held(stream):
        stream.launch(cpu.load(KERNELS)["axpy"], 1, x, y, 1, grid=1, block=1)
        stream.record(done)
        del x, stream
        gc.collect()
        assert watched() is not None
    done.wait()
    while watched() is not None:
        gc.collect()
    assert y == [1]


def test_the_checked_mode_knows_where_an_array_ends(cpu, tmp_path):
    code = """
        axpy = se.Device("ptx-cpu").load(KERNELS)["axpy"]
        x = np.ones(5, "float32")
        axpy.launch(1, x, x, 5, grid=1, block=32)
        try:
            axpy.launch(1, x, x, 6, grid=1, block=32)
        except se.Error as error:
            print(error)
    """
    assert "out of bounds" in run_python(tmp_path, code, SE_PTX_CPU_CHECKED="1")


def test_a_buffer_is_sliced_and_viewed(device, stream):
    values = np.arange(12, dtype="int32").reshape(3, 4)
    buffer = upload(device, values, "int32")
    assert (buffer.shape, buffer.dtype, buffer.nbytes) == ((3, 4), "int32", 48)
    for key in (1, -1, slice(1, None), slice(5, 9), slice(2, 1)):
        assert np.array_equal(buffer[key].numpy(), values[key])
    assert buffer[1].address == buffer.address + 16
    stream.fill(buffer[1][2:], -1)
    assert buffer.view(np.uint32, (2, 6)).numpy()[1, 0] == 2**32 - 1
    assert buffer[0][1].numpy() == 1
    with pytest.raises(IndexError):
        buffer[3]
    with refused("step of 1"):
        buffer[::2]
    with refused("has 5 elements"):
        buffer.view("int32", 5)
    with refused("has 16 bytes", "has 48"):
        stream.copy(buffer, values[0])
    with refused("holds float32", "holds int32"):
        stream.copy(buffer, values.astype("float32"))


def test_an_allocation_is_checked(device, stream):
    assert stream.allocate(0, "float32").numpy().shape == (0,)
    with refused("extent of -1"):
        device.allocate((2, -1))
    with refused("2^64"):
        device.allocate((2**40, 2**40))
    with pytest.raises(MemoryError):
        device.allocate(2**50)


def test_an_export_shares_memory_and_outlives_its_buffer(device, stream):
    torch = pytest.importorskip("torch")
    buffer = stream.allocate((2, 3), torch.float32)
    stream.fill(buffer, 7)
    tensor = torch.from_dlpack(buffer)
    assert tensor.data_ptr() == buffer.address
    buffer.__dlpack__()
    del buffer
    stream.fill(stream.allocate((2, 3), "float32"), 0)
    stream.wait()
    assert tensor.tolist() == [[7] * 3] * 2

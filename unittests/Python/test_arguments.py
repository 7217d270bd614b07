# SPDX-License-Identifier: Apache-2.0
"""Numbers, structs and the shape of a launch."""

import ctypes
import inspect
import pickle
import struct

import numpy as np
import pytest
import streamexecutor as se
from support import KERNELS, open_or_skip, refused, upload


@pytest.fixture
def keep(device, stream, kernels):
    """Gives the bytes that a kernel receives for a value."""
    out = device.allocate(16)

    def run(name, value, dtype=None):
        signature = dtype and [None, dtype]
        stream.fill(out, 0)
        kernel = kernels.kernel(f"keep_{name}", signature)
        stream.launch(kernel, out, value, grid=1, block=1)
        return out.numpy().tobytes()

    return run


@pytest.mark.parametrize(
    ("name", "value", "layout", "expected"),
    [
        ("f32", 2, "f", 2.0),
        ("f32", 0.1, "f", 0.1),
        ("f32", np.float64(0.1), "f", 0.1),
        ("f32", float("inf"), "f", float("inf")),
        ("f64", np.float32(0.5), "d", 0.5),
        ("f64", np.int64(3), "d", 3.0),
        ("u8", True, "B", 1),
        ("u8", np.True_, "B", 1),
        ("u8", -128, "b", -128),
        ("u32", -(2**31), "i", -(2**31)),
        ("u32", 2**32 - 1, "I", 2**32 - 1),
        ("u32", np.int64(7), "i", 7),
        ("u64", 2**64 - 1, "Q", 2**64 - 1),
        ("u64", -(2**63), "q", -(2**63)),
        ("u64", np.int32(-7), "q", -7),
        ("u64", np.uint64(9), "Q", 9),
        ("u64", None, "Q", 0),
        ("u64", ctypes.c_void_p(64), "Q", 64),
        ("b32", 3, "i", 3),
        ("b32", 3.0, "f", 3.0),
        ("b32", np.float32(3), "f", 3.0),
        ("b16", 1.5, "e", 1.5),
    ],
)
def test_a_number_converts_to_the_parameter(keep, name, value, layout, expected):
    assert keep(name, value) == struct.pack(layout, expected).ljust(16, b"\0")


@pytest.mark.parametrize(
    ("name", "value", "phrase"),
    [
        ("u8", 256, "256, which is out of range"),
        ("u8", -129, "out of range"),
        ("u32", 2**32, "out of range for int32"),
        ("u32", -(2**31) - 1, "out of range"),
        ("u64", 2**64, "out of range"),
        ("u64", -(2**63) - 1, "out of range"),
        ("f32", 1e39, "out of range for float32"),
        ("f64", 10**400, "out of range"),
        ("b16", 65520.0, "out of range for float16"),
        ("u32", 1.0, "float, which does not convert to int32"),
        ("u64", 1.0, "is of type float"),
        ("f32", "1", "is of type str"),
        ("f32", 1j, "is of type complex"),
        ("f32", np.complex64(1j), "is of type numpy.complex64"),
        ("u64", np.complex64(1j), "is of type numpy.complex64"),
        ("f32", None, "is of type NoneType"),
        ("f32", np.ones(1), "is an array"),
        ("struct", b"short", "the kernel takes .b8[16]"),
    ],
)
def test_a_number_that_does_not_fit_is_refused(keep, name, value, phrase):
    with refused(f"argument 1 of keep_{name}(", phrase):
        keep(name, value)


def test_halves_round_as_numpy_does(cpu):
    kernel = cpu.load(KERNELS).kernel("keep_b16", [None, "float16"])
    halves = np.arange(0, 0x7BFF, 37, dtype="uint16")
    exact = halves.view("float16").astype("float64")
    ties = (exact + (halves + 1).view("float16").astype("float64")) / 2
    values = np.concatenate([exact, ties, -ties, np.nextafter(ties, 1e9), [1e-300]])
    stream, out = cpu.stream(), np.zeros(len(values), "float16")
    for i, value in enumerate(values):
        stream.launch(kernel, out[i : i + 1], value, grid=1, block=1)
    stream.wait()
    assert out.tobytes() == values.astype("float16").tobytes()


def test_a_signature_says_what_the_code_does_not(keep):
    assert keep("b32", 3, "float32")[:4] == struct.pack("f", 3)
    assert keep("b16", 1.005, "bfloat16")[:2] == b"\x81\x3f"
    with refused("-1, which is out of range for uint32"):
        keep("u32", -1, "uint32")
    with refused("argument 1 is float", "the code has .u32"):
        keep("u32", 1, "float32")
    with refused("there is no type 'real'"):
        keep("u32", 1, "real")


def test_a_mangled_name_gives_types(device, stream, kernels):
    typed, doubles = kernels["typed"], device.allocate(1, "float64")
    stream.launch(typed, doubles, 2**32 - 1, -1, 2, grid=1, block=1)
    with refused("-1, which is out of range for uint32"):
        stream.launch(typed, doubles, -1, 0, 0, grid=1, block=1)
    with refused("out of range for int16"):
        stream.launch(typed, doubles, 0, 2**15, 0, grid=1, block=1)
    with refused("holds int64", "takes float64"):
        stream.launch(typed, doubles.view("int64"), 0, 0, 0, grid=1, block=1)
    assert stream.wait()


def test_a_struct_is_any_object_of_its_size(keep):
    class Pair(ctypes.Structure):
        _fields_ = (("a", ctypes.c_int64), ("b", ctypes.c_double))

    packed = struct.pack("qd", 1, 2.0)
    assert keep("struct", packed) == packed
    assert keep("struct", Pair(1, 2.0)) == packed
    assert keep("struct", np.array([(1, 2.0)], "i8,f8")[0]) == packed


def test_the_shape_reaches_the_kernel(device, stream, kernels):
    out = device.allocate(3, "uint32")
    # A keyword that is made at run time is not the interned string.
    options = {"GRID".lower(): (1, 1, 3), "block": [1, 2], "shared": 64}
    stream.launch(kernels["shape"], out, **options, priority=-1, carveout_percent=0)
    assert out.numpy().tolist() == [3, 2, 64]


@pytest.mark.parametrize(
    ("options", "phrase"),
    [
        ({"grid": 1}, "needs the keywords grid and block"),
        ({"grid": 1, "block": 1, "blocks": 1}, "no keyword 'blocks'"),
        ({"grid": -1, "block": 1}, "grid is -1"),
        ({"grid": 2**32 + 1, "block": 1}, "out of range"),
        ({"grid": 1.5, "block": 1}, "grid is of type float"),
        ({"grid": (1, 1, 1, 1), "block": 1}, "4 dimensions"),
        ({"grid": 1, "block": 2048}, "2048"),
        ({"grid": 1, "block": 1, "shared": 2**30}, "1073741824"),
    ],
)
def test_a_bad_shape_leaves_the_stream_usable(device, stream, kernels, options, phrase):
    out = device.allocate(3, "uint32")
    with refused(phrase):
        stream.launch(kernels["shape"], out, **options)
    stream.launch(kernels["shape"], out, grid=1, block=1)
    assert stream.wait()
    assert out.numpy().tolist() == [1, 1, 0]


def test_an_error_names_the_line_and_the_signature(stream, kernels):
    for _ in range(2):
        with refused("takes 4 arguments, but is given 1") as caught:
            line = inspect.currentframe().f_lineno + 1
            stream.launch(kernels["axpy"], 1, grid=1, block=1)
        assert str(caught.value).startswith(f"{__file__}:{line}: ")
    assert "axpy(float32, const float32*, float32*, int32)" in caught.value.cause
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.kind, copy.file, copy.line) == (caught.value.kind, __file__, line)
    assert isinstance(copy, ValueError)
    with refused("needs a Kernel, not str"):
        stream.launch("axpy", grid=1, block=1)


def test_each_of_many_lines_is_told_apart(cpu):
    """There are more of them than the cache of lines has room for."""
    stream, x = cpu.stream(), np.zeros(1, "int32")
    code = compile("stream.fill(x, 1)\n" * 3000, "many.py", "exec")
    with se.Trace() as trace:
        exec(code, {"stream": stream, "x": x})  # noqa: S102
    assert [event.line for event in trace.events] == list(range(1, 3001))


def test_a_fault_names_its_launch_and_the_cpu_recovers(cpu):
    stream, fault = cpu.stream(), cpu.load(KERNELS)["fault"]
    line = inspect.currentframe().f_lineno + 1
    stream.launch(fault, grid=1, block=1)
    with refused("trap", kind=se.ErrorKind.DEVICE_LOST) as caught:
        stream.wait()
    assert (caught.value.line, caught.value.kernel_name) == (line, "fault")
    assert upload(se.Device("ptx-cpu"), [1]).numpy() == [1]


def test_opencl_takes_buffers_and_local_sizes():
    device = open_or_skip("opencl")
    source = """kernel void shift(global int *x, local int *t, uchar n) {
      t[get_local_id(0)] = x[get_local_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      x[get_local_id(0)] = t[1 - get_local_id(0)] + n + EXTRA;
    }"""
    shift = device.load(source, definitions=["EXTRA=100"])["shift"]
    x = upload(device, [1, 2], "int32")
    shift.launch(x, 8, 10, grid=1, block=2)
    assert x.numpy().tolist() == [112, 111]
    with refused("out of range for uint8"):
        shift.launch(x, 8, -1, grid=1, block=2)
    with refused("is on the CPU", kind=se.ErrorKind.DEVICE_MISMATCH):
        shift.launch(np.zeros(2, "int32"), 8, 1, grid=1, block=2)

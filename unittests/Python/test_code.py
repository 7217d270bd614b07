# SPDX-License-Identifier: Apache-2.0
"""Devices, modules, the compiler, traces and the package's surface."""

import ast
import inspect
import json
from pathlib import Path

import numpy as np
import pytest
import streamexecutor as se
from support import KERNELS, refused, run_python, upload


def test_a_device_is_one_object(device):
    assert se.Device(device.platform.upper()) is device
    assert device.platform in se.platform_names()
    assert device.warp_size == 32
    assert 0 < device.free_memory_bytes <= device.total_memory_bytes
    with refused("nonesuch"):
        se.Device("nonesuch")
    with refused("99"):
        se.Device(device.platform, 99)


def test_code_is_text_bytes_or_a_path(device, tmp_path):
    text = KERNELS.read_text()
    saved = "\ufeff// café\r\n" + text.replace("\n", "\r\n")
    path = tmp_path / "café kernels.ptx"
    path.write_bytes(saved.encode())
    exported = device.load(text).export_image()
    for code in (text, saved, bytearray(text.encode()), path, str(path), exported):
        assert "axpy" in device.load(code).kernel_names


def test_bad_code_names_its_cause(device, kernels):
    with refused("missing.ptx"):
        device.load("missing.ptx")
    with refused("empty"):
        device.load("")
    with refused("is of type int"):
        device.load(3)
    with refused("axpy"):
        kernels["axpi"]
    with refused("Device.load", kind=se.ErrorKind.COMPILE_FAILURE):
        device.load(KERNELS.read_text() + "\n.entry {")


def test_a_variable_is_a_buffer(device, stream):
    counts = device.load(KERNELS, private=True).variable("counts", "uint32")
    stream.fill(counts[1:], 9)
    assert counts.numpy().tolist() == [5, 9]


@pytest.fixture
def nvrtc():
    try:
        se.compile_cuda("", "sm_80")
    except se.Error as error:
        pytest.skip(error.cause)


SCALE = """
#include "factor.h"
template <typename T> __global__ void scale(T *x, T by) { x[threadIdx.x] *= by * FACTOR; }
"""
OPTIONS = {
    "headers": {"factor.h": "#define FACTOR 2"},
    "instantiations": ["scale<float>"],
}


def test_cuda_compiles_and_links_with_no_gpu(nvrtc):
    made = se.compile_cuda(SCALE, "sm_80", **OPTIONS)
    assert made.symbols[0].encode() in made.code
    assert se.link_cuda([made.code], "sm_80").code.startswith(b"\x7fELF")
    with refused("mine.cu(1)", "nonsense", kind=se.ErrorKind.COMPILE_FAILURE):
        se.compile_cuda("nonsense x;", "sm_80", file_name="mine.cu")


@pytest.mark.parametrize("output", ["ptx", "cubin"])
def test_compiled_cuda_runs(nvrtc, gpu, output):
    x = upload(gpu, [1, 2])
    scale = gpu.compile(SCALE, output=output, **OPTIONS)["scale<float>"]
    scale.launch(x, 3, grid=1, block=2)
    assert x.numpy().tolist() == [6, 12]


def test_a_tensor_map_is_checked(device, stream, kernels):
    x = device.allocate((8, 16), "float32")
    tensor_map = device.tensor_map(x, (4, 8), swizzle=32)
    assert bytes(tensor_map)[:8] == x.address.to_bytes(8, "little")
    with refused("the box has 1 entries"):
        device.tensor_map(x, (4,))
    with refused("swizzle must be"):
        device.tensor_map(x, (4, 8), swizzle=48)
    with refused("last dimension must be contiguous"):
        device.tensor_map(x, (4, 8), strides=(16, 2))
    with refused("is a tensor map"):
        stream.launch(kernels["keep_struct"], x, tensor_map, grid=1, block=1)


def test_a_trace_names_python_lines(device, stream, kernels, tmp_path):
    x, path = upload(device, np.ones(8)), tmp_path / "trace.json"
    with pytest.raises(KeyboardInterrupt), se.Trace(tmp_path / "interrupted.json"):
        raise KeyboardInterrupt
    with se.Trace(path) as trace:
        line = inspect.currentframe().f_lineno + 1
        stream.launch(kernels["axpy"], 1, x, x, 8, grid=2, block=4)
        stream.fill(x, 0)
    stream.fill(x, 1)
    launch, fill = trace.events
    assert (launch.kind, launch.name, launch.grid) == ("launch", "axpy", (2, 1, 1))
    assert (launch.file, launch.line, fill.line) == (__file__, line, line + 1)
    assert (fill.kind, fill.nbytes) == ("fill", 32)
    assert "axpy" in json.dumps(json.loads(path.read_text()))


def test_the_stubs_have_each_public_name():
    def list_public(names):
        return {name for name in names if not name.startswith("_")}

    stubs = ast.parse(Path(se.__file__).with_name("_native.pyi").read_text())
    defined = {node.name: node for node in stubs.body if hasattr(node, "name")}
    assert set(defined) == list_public(dir(se._native))
    for name, node in defined.items():
        if isinstance(node, ast.ClassDef) and not node.bases:
            members = (getattr(member, "name", "_") for member in node.body)
            assert list_public(members) == list_public(dir(getattr(se._native, name)))


def test_importing_brings_in_no_array_library(tmp_path):
    code = """
        import subprocess, sys
        subprocess.run([sys.executable, "-c", "import streamexecutor, sys; print(*sys.modules)"])
    """
    modules = set(run_python(tmp_path, code).split())
    assert "streamexecutor" in modules
    assert not modules & {"numpy", "torch", "triton"}

# SPDX-License-Identifier: Apache-2.0
import contextlib
import os
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import numpy as np
import pytest
import streamexecutor as se

KERNELS = Path(__file__).with_name("kernels.ptx")


def open_or_skip(platform):
    try:
        if se.device_count(platform):
            return se.Device(platform)
    except se.Error as error:
        pytest.skip(error.cause)
    pytest.skip(f"{platform} has no device")


def upload(device, values, dtype="float32"):
    values = np.asarray(values, dtype)
    buffer = device.allocate(values.shape, dtype)
    stream = device.stream()
    stream.copy(buffer, values)
    stream.wait()
    return buffer


def shared_array(device, values, dtype="float32"):
    """A NumPy array, and an array of the same memory that the device can use."""
    values = np.array(values, dtype)
    if device.platform != "cuda":
        return values, values
    buffer = device.allocate(values.shape, dtype, kind="pinned")
    view = np.from_dlpack(buffer)
    view[...] = values
    return view, buffer


@contextlib.contextmanager
def refused(*phrases, kind=se.ErrorKind.INVALID_ARGUMENT):
    with pytest.raises(se.Error) as caught:
        yield caught
    assert caught.value.kind == kind, caught.value
    for phrase in phrases:
        assert phrase in str(caught.value)


@contextlib.contextmanager
def held(stream):
    """Holds up the stream's later work until the block ends."""
    gate = threading.Event()
    stream.callback(gate.wait)
    try:
        yield
    finally:
        gate.set()


def run_python(directory, code, **environment):
    """Runs a program that has `se`, `np` and KERNELS, and gives its output."""
    path = directory / "program.py"
    head = f"import numpy as np, streamexecutor as se; KERNELS = {str(KERNELS)!r}\n"
    path.write_text(head + textwrap.dedent(code))
    done = subprocess.run(
        [sys.executable, path],
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout

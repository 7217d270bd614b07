# SPDX-License-Identifier: Apache-2.0
"""What all of the Python programs share.

Each takes a platform that runs PTX as its argument. It ends with status 0 if all
is well, 1 at its first failed check, and 77 if this machine lacks what it needs.
"""

import contextlib
import sys
from pathlib import Path

import numpy as np
import streamexecutor as se

PLATFORM = sys.argv[1]
PTX = Path(__file__).resolve().parents[2] / "1.0" / "Data" / "kernels.ptx"
ONE = {"grid": 1, "block": 1}

if not __debug__:
    sys.exit("these programs check with assert, so they cannot run under -O")


def skip(reason):
    print("skipped:", reason, file=sys.stderr)
    sys.exit(77)


@contextlib.contextmanager
def skipping(*kinds):
    try:
        yield
    except se.Error as error:
        if error.kind in kinds:
            skip(error.cause)
        raise


@contextlib.contextmanager
def refused(kind=se.ErrorKind.INVALID_ARGUMENT):
    try:
        yield
    except se.Error as error:
        assert error.kind == kind, error
    else:
        raise AssertionError("nothing was refused")


with skipping(se.ErrorKind.DRIVER_UNAVAILABLE):
    if not se.device_count(platform=PLATFORM):
        skip("there is no device")
device = se.Device(platform=PLATFORM, index=0)
stream = device.stream()
module = device.load(PTX)
saxpy = module["saxpy"]
"""saxpy(a, x, y) sets x to a * x + y."""


def upload(values, dtype="float32"):
    values = np.asarray(values, dtype)
    buffer = device.allocate(values.shape, dtype)
    stream.copy(buffer, values)
    stream.wait()
    return buffer


def read(buffer):
    return buffer.numpy().tolist()

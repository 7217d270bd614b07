# SPDX-License-Identifier: Apache-2.0
"""Devices and errors."""

import inspect
import os

import streamexecutor as se
from check import PLATFORM, device, read, refused, saxpy, stream, upload

assert tuple(map(int, se.__version__.split(".")[:2])) >= (1, 1)
assert {PLATFORM, "host"} <= set(se.platform_names())
os.environ["SE_PLATFORM"] = PLATFORM
assert se.Device() is device is stream.device is saxpy.device
assert (device.platform, device.index, device.warp_size) == (PLATFORM, 0, 32)
assert device.name and device.compute_capability >= (7, 5)
assert device.multiprocessor_count > 0 and device.max_shared_bytes_per_block > 0
assert 0 < device.free_memory_bytes <= device.total_memory_bytes
with refused():
    se.Device(PLATFORM, 1000)

KINDS = (
    se.ErrorKind.UNKNOWN,
    se.ErrorKind.INVALID_ARGUMENT,
    se.ErrorKind.UNSUPPORTED,
    se.ErrorKind.OUT_OF_MEMORY,
    se.ErrorKind.COMPILE_FAILURE,
    se.ErrorKind.DEVICE_MISMATCH,
    se.ErrorKind.DEVICE_LOST,
    se.ErrorKind.DRIVER_UNAVAILABLE,
    se.ErrorKind.HAZARD,
)
assert [kind.value for kind in KINDS] == list(range(9))

x = upload([1])
try:
    line = inspect.currentframe().f_lineno + 1
    stream.launch(saxpy, 1, x, x, grid=1, block=device.max_threads_per_block + 1)
except se.Error as error:
    assert error.kind == se.ErrorKind.INVALID_ARGUMENT and error.cause in str(error)
    assert (error.file, error.line, error.kernel_name) == (__file__, line, "saxpy")
else:
    raise AssertionError("the block is too large")
with refused(se.ErrorKind.DEVICE_MISMATCH):
    stream.fill(se.Device("host").allocate(1, "float32"), 0)
with refused(se.ErrorKind.COMPILE_FAILURE):
    device.load(".version 7.0\n.target sm_75\n.address_size 64\n.entry {")
stream.fill(x, 2)
assert read(x) == [2]

if PLATFORM == "ptx-cpu":
    device.abandon(reason="my own reason")
    with refused(se.ErrorKind.DEVICE_LOST):
        stream.wait()
    assert se.Device() is not device and se.Device().stream().wait()

# SPDX-License-Identifier: Apache-2.0
"""Buffers, and NumPy's arrays."""

import numpy as np
import streamexecutor as se
from check import PLATFORM, device, read, refused, saxpy, stream

values = np.arange(12, dtype="float32").reshape(3, 4)
x = stream.allocate(shape=(3, 4), dtype=np.float32)
assert isinstance(x, se.Buffer) and x.device is device
assert (x.shape, x.dtype, x.nbytes, len(x)) == ((3, 4), "float32", 48, 3)
assert x[1].address == x[1:].data_ptr() == x.address + 16
assert device.allocate(3).dtype == stream.allocate(3).dtype == "uint8"

stream.copy(destination=x, source=values)
stream.fill(array=x[1], value=-1)
stream.copy(x[2], x[0])
assert read(x) == [[0, 1, 2, 3], [-1] * 4, [0, 1, 2, 3]]
assert read(x.view(dtype="uint32", shape=12))[1] == 0x3F800000
stream.copy(values, x)
assert stream.wait() and values.tolist() == read(x)
with refused():
    stream.copy(x, values[:2])
with refused():
    stream.copy(x, values.astype("int32"))

pinned = device.allocate(shape=4, dtype="float32", kind="pinned")
managed = device.allocate(4, "float32", kind="managed")
shared = np.from_dlpack(pinned)
stream.fill(managed, 2)
stream.copy(pinned, x[0])
stream.launch(saxpy, 10, pinned, managed, grid=1, block=4)
assert stream.wait() and shared.tolist() == [2, 12, 22, 32]

own = device.allocate(4, "float32", kind="device")
place = own.__dlpack_device__()
assert place == ((2, 0) if PLATFORM == "cuda" else (1, 0))
capsule = own.__dlpack__(stream=None, max_version=(1, 0), dl_device=place, copy=False)
assert "dltensor_versioned" in repr(capsule)

if PLATFORM == "ptx-cpu":
    saxpy.launch(2, values[0], values[1], grid=1, block=4)
    assert values[0].tolist() == [-1, 1, 3, 5]
else:
    with refused(se.ErrorKind.DEVICE_MISMATCH):
        saxpy.launch(2, values[0], values[1], grid=1, block=4)

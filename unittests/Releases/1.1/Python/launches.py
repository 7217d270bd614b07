# SPDX-License-Identifier: Apache-2.0
"""Modules, arguments and launches."""

import struct

import numpy as np
import streamexecutor as se
from check import ONE, PTX, device, module, read, refused, saxpy, stream, upload

own = device.load(
    code=PTX.read_text(),
    name="mine.ptx",
    overlap=True,
    line_info=True,
    private=True,
    max_registers=32,
    include_paths=[PTX.parent],
    definitions=["N=4"],
)
assert isinstance(own, se.Module) and isinstance(own.log, str)
table = own.variable(name="table", dtype="uint32")
stream.fill(table, 7)
assert read(table) == [7] * 4
assert read(module.variable("table")) == [0] * 16

put = device.load(module.export_image())["_Z3putIfEvPT_S0_"]
assert isinstance(put, se.Kernel) and put.name in module.kernel_names
assert module["put<float>"].name == put.name and "put<float>" in put.demangled_name
assert 0 <= put.registers_per_thread < 256 and put.max_threads_per_block >= 32
assert put.static_shared_bytes == 0 and put.local_bytes_per_thread >= 0
assert 0 < put.max_dynamic_shared_bytes <= device.max_shared_bytes_per_block
assert put.occupancy(block=32, shared=0) >= put.occupancy(32, 40000) > 0

x, words = upload([0, 1]), upload([0] * 4, "uint64")
put.launch(x, np.float32(3), **ONE)
assert read(x) == [3, 1]
with refused():
    put.launch(words, 3, **ONE)
with refused():
    put.launch(x, **ONE)

signature = ["uint8", None, "float64", "uint64*"]
unpack = module.kernel(name="unpack", signature=signature)
stream.launch(unpack, 255, struct.pack("QQ", 1, 2), 3, words, **ONE)
assert read(words) == [255, 1, 2, 3]
with refused():
    stream.launch(unpack, 256, bytes(16), 3, words, **ONE)

source, swapped = upload(range(8), "int32"), upload([0] * 8, "int32")
stream.launch(module["swapLast"], source, swapped, grid=[2], block=(4, 1), shared=16)
assert read(swapped) == [1, 0, 3, 2, 5, 4, 7, 6]

attributes = [
    {"cooperative": True},
    {"programmatic": True, "priority": -1, "carveout_percent": 50, "shared": 16},
]
if device.compute_capability >= (9, 0):
    assert saxpy.cluster_occupancy(block=1, cluster=2, shared=0) > 0
    attributes.append({"cluster": 2})
for each in attributes:
    x = upload([1, 2])
    saxpy.launch(1, x, x, grid=2, block=1, **each)
    assert read(x) == [2, 4]
    stream.launch(saxpy, 2, x.address, x, grid=2, block=1, **each)
    assert read(x) == [6, 12]

# SPDX-License-Identifier: Apache-2.0
"""Graphs, loops, branches and a library's work."""

import contextlib
import ctypes

import streamexecutor as se
from check import ONE, PLATFORM, read, refused, saxpy, stream, upload

assert (se.Schedule.IN_ORDER.value, se.Schedule.INFERRED.value) == (0, 1)
in_order = se.Graph()
inferred = se.Graph(schedule=se.Schedule.INFERRED, share_scratch_with=in_order)
x, y, one = upload([0]), upload([0]), upload([1])
for graph, factor in ((in_order, 2), (inferred, 2), (inferred, 3)):
    replay = stream.replay(graph=graph)
    with replay as body:
        scratch = body.allocate(1, "float32")
        body.fill(scratch, 1)
        body.launch(saxpy, factor, x, scratch, **ONE)
        stream.launch(saxpy, factor, y, one, **ONE)
        del scratch
stream.replay_again(graph=in_order)
assert read(x) == read(y) == [21]

counts = inferred.statistics
assert isinstance(replay, se.Replay) and isinstance(counts, se.GraphStatistics)
assert (counts.replays, counts.longest_path) == (2, 2) and counts.scratch_bytes >= 4
assert in_order.statistics.longest_path == 3 and "saxpy" in inferred.to_dot()
if PLATFORM == "cuda":
    assert counts.builds > 0 and counts.patched_nodes > 0

with contextlib.suppress(KeyError), stream.replay(in_order):
    stream.fill(x, 0)
    raise KeyError
with refused(), stream.replay(in_order):
    stream.fill(x, 0)
    stream.wait()
assert read(x) == [21]


def clear_y(native):
    address = ctypes.c_void_p(y_address)
    if native is None:
        ctypes.memset(address, 0, 4)
    else:
        clear = ctypes.CDLL("libcuda.so.1").cuMemsetD32Async
        assert clear(address, 0, ctypes.c_size_t(1), ctypes.c_void_p(native)) == 0


def run_round(on):
    """Each flag takes the value of the next."""
    on.launch(saxpy, 1, x, one, **ONE)
    on.copy(flags[0:1], flags[1:2])
    on.copy(flags[1:2], flags[2:3])
    on.if_(flag=flags[:1], body=lambda then: then.launch(saxpy, 1, y, one, **ONE))


flags, y_address = upload([0, 0, 0], "int32"), y.address
for block in (contextlib.nullcontext(), stream.replay(inferred)):
    with block:
        stream.fill(x, 0)
        stream.fill(flags[:2], 1)
        stream.native(function=clear_y, reads=[one], writes=[y], version=1)
        stream.while_(flag=flags[:1], body=run_round)
    assert (read(x), read(y)) == ([2], [1])
stream.replay_again(inferred)
assert (read(x), read(y)) == ([2], [1])

# SPDX-License-Identifier: Apache-2.0
"""Streams, events and callbacks."""

import threading

import streamexecutor as se
from check import ONE, PLATFORM, device, read, saxpy, stream, upload

second, third = device.stream(priority=-1), device.stream(independent=True)
start, end = device.event(timed=True), device.event(timed=True)
assert isinstance(second, se.Stream) and isinstance(start, se.Event)
x, one, gate = upload([1]), upload([1]), threading.Event()
# A driver may wait for all work at a kernel's first launch.
stream.launch(saxpy, 1, x, one, **ONE)
assert stream.wait()

stream.record(event=start)
stream.callback(function=gate.wait)
try:
    stream.launch(saxpy, 2, x, one, **ONE)
    stream.record(end)
    second.wait_event(event=end)
    second.launch(saxpy, 3, x, one, **ONE)
    third.wait_stream(stream=second)
    third.launch(saxpy, 4, x, one, **ONE)
    assert not any(each.wait(timeout=0.001) for each in (end, third, device))
finally:
    gate.set()
assert end.wait() and third.wait() and device.wait() and second.wait(0)
assert read(x) == [65] and end.milliseconds_since(start=start) >= 0

stream.callback(lambda: {}["mine"])
try:
    stream.wait()
except KeyError as error:
    assert error.args == ("mine",)
else:
    raise AssertionError("the callback raised")

if PLATFORM == "cuda":
    assert stream.__cuda_stream__() == (0, stream.native_handle)
    for theirs in (stream, stream.native_handle):
        borrowed = device.borrow_stream(stream=theirs)
        assert borrowed.native_handle == stream.native_handle
        borrowed.launch(saxpy, 1, x, one, **ONE)
    assert stream.wait() and read(x) == [67]

# SPDX-License-Identifier: Apache-2.0
"""A trace's events, and its file."""

import inspect
import json
import tempfile
import time
from pathlib import Path

import streamexecutor as se
from check import saxpy, stream, upload

x = upload([0] * 6)
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "trace.json")
    with se.Trace(path=path) as trace:
        line = inspect.currentframe().f_lineno + 1
        stream.fill(x, 1)
        stream.launch(saxpy, 1, x, x, grid=2, block=3)
        assert not trace.events
    assert "saxpy" in json.dumps(json.loads(path.read_text()))

fill, launch = sorted(trace.events, key=lambda event: event.line)
assert isinstance(fill, se.TraceEvent)
assert (fill.kind, fill.nbytes, fill.file, fill.line) == ("fill", 24, __file__, line)
assert (launch.kind, launch.name) == ("launch", "saxpy")
assert (launch.grid, launch.block) == ((2, 1, 1), (3, 1, 1))
assert launch.device_name and launch.stream_id == fill.stream_id != 0
assert launch.duration_nanoseconds >= 0
assert abs(launch.start_nanoseconds - time.monotonic_ns()) < 3600e9

# SPDX-License-Identifier: Apache-2.0
import contextlib

import pytest
import streamexecutor as se
from support import KERNELS, open_or_skip


@pytest.fixture(params=["ptx-cpu", "cuda"])
def device(request):
    return open_or_skip(request.param)


@pytest.fixture
def cpu():
    return open_or_skip("ptx-cpu")


@pytest.fixture
def gpu():
    return open_or_skip("cuda")


@pytest.fixture
def stream(device):
    return device.stream()


@pytest.fixture
def kernels(device):
    return device.load(KERNELS)


@pytest.fixture(params=[None, *se.Schedule])
def around(request, stream):
    """Gives a with block that is a replay, or that is nothing."""
    if request.param is None:
        return contextlib.nullcontext
    graph = se.Graph(request.param)
    return lambda: stream.replay(graph)

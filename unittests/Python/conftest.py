# SPDX-License-Identifier: Apache-2.0
import pytest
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

# SPDX-License-Identifier: Apache-2.0
"""Ordering with PyTorch's and CuPy's own work, on a GPU."""

import gc
import weakref

import pytest
import streamexecutor as se
from support import KERNELS, held

SHAPE = {"grid": 1, "block": 32}


@pytest.fixture
def axpy(gpu):
    return gpu.load(KERNELS)["axpy"]


@pytest.fixture
def torch(gpu):
    return pytest.importorskip("torch")


@pytest.fixture
def cupy(gpu):
    return pytest.importorskip("cupy")


@pytest.fixture(params=["default", "side"])
def late(request, torch):
    """Two tensors, and a function that sets the first after a long kernel."""
    is_side = request.param == "side"
    x, y = torch.zeros(2, 4, device="cuda")
    # A kernel's first launch loads it, and so waits for the whole device.
    torch.cuda._sleep(1)
    y.fill_(0).clone().add_(0)
    torch.cuda.synchronize()

    def produce(value):
        torch.cuda._sleep(50_000_000)
        x.fill_(value)

    with torch.cuda.stream(torch.cuda.Stream() if is_side else None):
        yield x, y, produce


def test_a_launch_takes_torchs_current_stream(axpy, late):
    x, y, produce = late
    for value in (1, 2):
        produce(value)
        axpy.launch(1, x, y, 4, **SHAPE)
    assert y.tolist() == [3] * 4


def test_a_stream_of_ours_follows_torchs(gpu, axpy, late):
    x, y, produce = late
    stream, graph = gpu.stream(), se.Graph()
    for value in (1, 2):
        produce(value)
        stream.launch(axpy, 1, x, y, 4, **SHAPE)
        stream.wait()
    for value in (4, 8):
        with stream.replay(graph):
            produce(value)
            stream.launch(axpy, 1, x, y, 4, **SHAPE)
        stream.wait()
    produce(16)
    stream.replay_again(graph)
    stream.wait()
    assert y.tolist() == [31] * 4


def test_torch_follows_a_replay_of_launches_with_no_stream(gpu, axpy, late):
    x, y, produce = late
    stream, graph = gpu.stream(), se.Graph()
    for value in (1, 2):
        produce(value)
        with stream.replay(graph):
            for _ in range(1000):
                axpy.launch(1, x, y, 4, **SHAPE)
        assert y.clone().tolist() == [1000 * (2 * value - 1)] * 4


def test_torch_captures_launches(gpu, axpy, torch):
    x, y = torch.ones(2, 4, device="cuda")
    graph, watched = torch.cuda.CUDAGraph(), []
    with torch.cuda.graph(graph):
        for _ in range(500):
            doubled = x * 2
            watched.append(weakref.ref(doubled))
            axpy.launch(1, doubled, y, 4, **SHAPE)
        gc.collect()
        borrowed = gpu.borrow_stream(torch.cuda.current_stream())
        with borrowed.replay(se.Graph()):
            borrowed.launch(axpy, 5, x, y, 4, **SHAPE)
    assert sum(w() is not None for w in watched) < 150
    assert y.tolist() == [1] * 4
    graph.replay()
    graph.replay()
    assert y.tolist() == [2011] * 4


def test_cupy_captures_launches(axpy, cupy):
    x, y = cupy.ones((2, 4), "float32")
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        axpy.launch(2, x, y, 4, **SHAPE)
        graph = stream.end_capture()
        assert y.tolist() == [1] * 4
        graph.launch(stream)
        assert y.tolist() == [3] * 4


def test_cupys_streams_may_come_and_go(gpu, cupy):
    axpy = gpu.load(KERNELS, private=True)["axpy"]
    x, y = cupy.ones((2, 4), "float32")
    for _ in range(100):
        with cupy.cuda.Stream() as stream:
            axpy.launch(1, x, y, 4, **SHAPE)
            stream.synchronize()
    del axpy, stream
    assert gpu.wait()
    assert y.tolist() == [101] * 4


def test_torch_can_take_our_stream(gpu, axpy, torch):
    stream = gpu.stream()
    with torch.cuda.stream(torch.cuda.ExternalStream(stream.native_handle)):
        assert gpu.borrow_stream(torch.cuda.current_stream()) is stream
        x = torch.ones(4, device="cuda")
        stream.launch(axpy, 1, x, x, 4, **SHAPE)
        assert (x * 2).tolist() == [4] * 4


def test_an_independent_stream_does_not_follow_torchs(gpu, axpy, torch):
    x, stream = torch.ones(4, device="cuda"), gpu.stream(independent=True)
    torch.cuda.synchronize()
    with held(gpu.borrow_stream(torch.cuda.current_stream())):
        stream.launch(axpy, 1, x, x, 4, **SHAPE)
        assert stream.wait(10)


def test_cupy_follows_a_launch_on_torchs_stream(axpy, late, cupy):
    x, _, produce = late
    with cupy.cuda.Stream(non_blocking=True):
        y = cupy.zeros(4, "float32")
        for value in (1, 2):
            produce(value)
            axpy.launch(1, x, y, 4, **SHAPE)
        assert y.tolist() == [3] * 4

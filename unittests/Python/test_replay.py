# SPDX-License-Identifier: Apache-2.0
import ctypes
import gc
import random
import threading
import weakref

import numpy as np
import pytest
import streamexecutor as se
from support import KERNELS, held, refused, upload
from test_arrays import make_array, read

SHAPE = {"grid": 1, "block": 32}


@pytest.mark.parametrize("schedule", se.Schedule)
@pytest.mark.parametrize("library", ["buffer", "numpy", "torch"])
def test_a_replay_gives_what_launches_give(device, stream, kernels, schedule, library):
    """The slices overlap, are new objects each time, and change now and then."""
    start = np.arange(64) % 5
    plain, replayed = (make_array(library, device, start) for _ in range(2))
    graph, chance = se.Graph(schedule), random.Random(1)

    def draw():
        return chance.randrange(0, 28), chance.randrange(32, 60), chance.random() < 0.5

    def run(x, factor):
        for low, high, is_upward in steps:
            pair = (x[low : low + 4], x[high : high + 4])
            stream.launch(
                kernels["axpy"], factor, *pair[:: is_upward or -1], 4, **SHAPE
            )

    steps = [draw() for _ in range(24)]
    for turn in range(12):
        steps[chance.randrange(24)] = draw()
        run(plain, 0.25 - turn / 16)
        with stream.replay(graph):
            run(replayed, 0.25 - turn / 16)
    assert read(stream, replayed, 64) == read(stream, plain, 64) != start.tolist()
    assert graph.statistics.replays == 12


@pytest.mark.parametrize("library", ["buffer", "numpy", "torch"])
def test_only_what_changed_is_patched(device, stream, kernels, library):
    x, y, z = (make_array(library, device, [1]) for _ in range(3))
    graph = se.Graph(se.Schedule.INFERRED)
    for factor in (1, 2, 3):
        with stream.replay(graph) as body:
            body.launch(kernels["axpy"], factor, x, y, 1, **SHAPE)
            body.launch(kernels["axpy"], 1, x, z, 1, **SHAPE)
    stream.replay_again(graph)
    assert (read(stream, y, 1), read(stream, z, 1)) == ([10], [5])
    counts = graph.statistics
    assert counts.longest_path == 1
    if device.platform == "cuda":
        assert (counts.builds, counts.patched_nodes) == (1, 2)
    assert "axpy" in graph.to_dot()


def test_a_body_allocates_copies_and_calls_back(device, stream, kernels):
    graph, out, calls = se.Graph(), np.zeros(2, "float32"), []
    with stream.replay(graph):
        scratch = stream.allocate(2, "float32")
        stream.fill(scratch, 2)
        kernels["axpy"].launch(3, scratch, scratch, 2, **SHAPE)
        stream.copy(out, scratch)
        stream.callback(lambda: calls.append(out.tolist()))
        assert not calls
    stream.replay_again(graph)
    stream.wait()
    assert calls == [[8, 8]] * 2


def test_a_failed_body_runs_nothing(device, stream, kernels):
    x, graph = upload(device, [1]), se.Graph()
    with pytest.raises(KeyError), stream.replay(graph):
        stream.fill(x, 2)
        raise KeyError
    with refused("holds no work"):
        stream.replay_again(graph)
    for refusal in (
        lambda: stream.launch(kernels["axpy"], **SHAPE),
        lambda: stream.launch(kernels["axpy"], 1, x, x, 1, grid=1, block=2048),
        stream.wait,
        lambda: stream.replay(se.Graph()).__enter__(),
    ):
        with refused("none of it runs"), stream.replay(graph):
            stream.fill(x, 2)
            with pytest.raises(se.Error):
                refusal()
    with refused("cannot wait on the host"), stream.replay(graph):
        x.numpy()
    assert x.numpy() == [1]
    with stream.replay(graph):
        stream.fill(x, 3)
    assert x.numpy() == [3]


def test_a_graph_keeps_its_latest_arrays(cpu):
    stream, axpy, graph = cpu.stream(), cpu.load(KERNELS)["axpy"], se.Graph()
    y, watched = np.zeros(1, "float32"), []
    for _ in range(2):
        x = np.ones(1, "float32")
        watched.append(weakref.ref(x))
        with stream.replay(graph):
            stream.launch(axpy, 1, x, y, 1, **SHAPE)
            gc.collect()
    del x
    stream.wait()
    assert [w() is None for w in watched] == [True, False]
    stream.replay_again(graph)
    del graph
    assert watched[1]() is not None
    stream.wait()
    assert watched[1]() is None
    assert y == [3]


def test_a_graph_keeps_the_array_that_owns_the_memory_now(cpu):
    stream, graph, owner = cpu.stream(), se.Graph(), np.zeros(1, "float32")
    unowned = np.frombuffer((ctypes.c_float * 1).from_address(owner.ctypes.data), "f")
    for x in (unowned, owner):
        with stream.replay(graph):
            stream.fill(x, 1)
    stream.wait()
    watched = weakref.ref(owner)
    del x, owner
    assert watched() is not None


def test_threads_take_turns_with_a_graph(device, stream, kernels):
    graph, one, axpy = se.Graph(), upload(device, [1]), kernels["axpy"]
    sums = [upload(device, [0]) for _ in range(4)]

    def work(total):
        for _ in range(50):
            with stream.replay(graph):
                stream.launch(axpy, 1, one, total, 1, **SHAPE)

    threads = [threading.Thread(target=work, args=(total,)) for total in sums]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [total.numpy()[0] for total in sums] == [50] * 4


def test_torch_may_not_overtake_recorded_work(device, stream, kernels):
    x, y = (make_array("torch", device, [1, 1]) for _ in range(2))
    for overtake in (y.sum, x.zero_, y[1].item, y.tolist, y.double):
        with (
            refused("PyTorch's", "would run ahead"),
            pytest.importorskip("torch").inference_mode(),
            stream.replay(se.Graph()),
        ):
            stream.launch(kernels["axpy"], 1, x, y, 2, **SHAPE)
            overtake()
    with stream.replay(se.Graph()):
        y.mul_(3)
        stream.launch(kernels["axpy"], 1, x, y, 2, **SHAPE)
        stream.launch(kernels["axpy"], 1, x * 2, y[:], 2, **SHAPE)
        y.new_empty(2)
    assert read(stream, y, 2) == [6, 6]


def test_replaying_again_keeps_the_arrays_of_the_body_that_it_waited_for(cpu):
    first, second, graph = cpu.stream(), cpu.stream(), se.Graph()
    x = np.zeros(1, "float32")
    watched = weakref.ref(x)
    again = threading.Thread(target=second.replay_again, args=(graph,))
    with held(second):
        with first.replay(graph):
            again.start()
            again.join(0.05)
            first.fill(x, 1)
        again.join()
        first.wait()
        del x, graph
        assert watched() is not None
    second.wait()
    assert watched() is None

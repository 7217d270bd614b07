# SPDX-License-Identifier: Apache-2.0
"""Stream.native."""

import ctypes
import gc
import weakref

import numpy as np
import pytest
import streamexecutor as se
from support import refused, upload
from test_arrays import make_array, read

ONE = {"grid": 1, "block": 1}


def copier(to, source, calls=None):
    """A library's copy, with the driver's stream or, on the CPU, with none."""

    def call(native):
        if calls is not None:
            calls.append(native)
        if native is None:
            ctypes.memmove(*addresses)
        else:
            words = map(ctypes.c_void_p, (*addresses, native))
            assert ctypes.CDLL("libcuda.so.1").cuMemcpyDtoDAsync_v2(*words) == 0

    addresses = to.address, source.address, source.nbytes
    return call


def test_it_gives_what_a_copy_gives(device, stream, kernels, around):
    x, y, plain = (upload(device, [0]) for _ in range(3))
    for value in (1, 2):
        with around():
            stream.fill(x, value)
            stream.copy(plain, x)
            stream.native(copier(y, x), reads=[x], writes=(y,))
            for each in (y, plain):
                stream.launch(kernels["axpy"], 2, x, each, 1, **ONE)
        assert y.numpy() == plain.numpy() == 3 * value


def test_it_is_given_the_native_stream(device, stream):
    given = []
    stream.native(given.append)
    assert given == [stream.native_handle if device.platform == "cuda" else None]


def test_it_runs_in_each_round(device, stream, kernels):
    x, y, flag = upload(device, [1]), upload(device, [0]), upload(device, [3], "int32")

    def body(on):
        on.native(copier(y, x), reads=[x], writes=[y])
        on.launch(kernels["axpy"], 1, y, x, 1, **ONE)
        on.launch(kernels["decrement"], flag, **ONE)

    stream.while_(flag, body)
    assert x.numpy() == 8


def test_its_uses_make_the_schedule(device, stream):
    x, y, z = (upload(device, [1]) for _ in range(3))
    graph = se.Graph(se.Schedule.INFERRED)
    for uses, path in (({"reads": [x], "writes": [y]}, 1), ({}, 2)):
        with stream.replay(graph):
            stream.native(copier(y, x), **uses)
            stream.copy(z, x)
        assert graph.statistics.longest_path == path


def test_a_version_keeps_the_capture(device, stream):
    x, y, graph, calls = upload(device, [0]), upload(device, [0]), se.Graph(), []
    for value, version in enumerate((1, 1, 2**40)):
        with stream.replay(graph):
            stream.fill(x, value)
            stream.native(copier(y, x, calls), reads=[x], writes=[y], version=version)
        assert y.numpy() == value
    assert len(calls) == (2 if device.platform == "cuda" else 3)


def test_a_graph_keeps_the_function(cpu):
    stream, graph, x = cpu.stream(), se.Graph(), np.ones(1)

    def double(_):
        gc.collect()
        x[0] *= 2

    watched = weakref.ref(double)
    with stream.replay(graph):
        stream.native(double, writes=[x])
    del double
    stream.wait()
    stream.replay_again(graph)
    stream.wait()
    assert x == 4
    del graph
    assert watched() is None


def test_torch_may_work_inside_it(device, stream):
    torch = pytest.importorskip("torch")
    x = make_array("torch", device, [0])

    def double(native):
        with torch.cuda.stream(native and torch.cuda.ExternalStream(native)):
            x.mul_(2)

    with stream.replay(se.Graph()):
        stream.fill(x, 3)
        stream.native(double, writes=[x])
    assert read(stream, x, 1) == [6]


def test_what_it_raises_comes_out(device, stream, around):
    x, failure = upload(device, [1]), KeyError()

    def fail(_):
        raise failure

    with pytest.raises(KeyError) as caught, around():
        stream.native(fail)
        stream.fill(x, 2)
    assert caught.value is failure
    assert x.numpy() == 1
    stream.fill(x, 3)
    assert stream.wait() and x.numpy() == 3


def test_it_cannot_replay_its_own_graph(stream):
    graph = se.Graph()
    with refused("replay"), stream.replay(graph):
        stream.native(lambda _: stream.replay_again(graph))
    assert stream.wait()


def test_bad_arguments_name_their_cause(device, stream, around):
    x, calls = upload(device, [1]), []
    for options, phrase in (
        ({"reads": x}, "must be a list or a tuple"),
        ({"reads": [1]}, "an entry of reads is of type int"),
        ({"writes": [b"constant"]}, "an entry of writes is read-only"),
        ({"version": -1}, "the version"),
    ):
        with refused(phrase), around():
            stream.native(calls.append, **options)
    with refused("the function is of type NoneType"), around():
        stream.native(None)
    assert stream.wait() and not calls

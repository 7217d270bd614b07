# SPDX-License-Identifier: Apache-2.0
"""Stream.while_ and Stream.if_."""

import gc
import inspect
import weakref

import numpy as np
import pytest
import streamexecutor as se
from support import KERNELS, refused, upload

ONE = {"grid": 1, "block": 1}


def test_a_loop_gives_what_launches_give(device, stream, kernels, around):
    plain, looped = upload(device, [1]), upload(device, [1])
    flag, calls = upload(device, [0], "int32"), []

    def body(on):
        calls.append(on)
        on.launch(kernels["axpy"], 0.5, looped, looped, 1, **ONE)
        kernels["decrement"].launch(flag, **ONE)

    for rounds in (3, 0, 5):
        for _ in range(rounds):
            stream.launch(kernels["axpy"], 0.5, plain, plain, 1, **ONE)
        with around():
            stream.fill(flag, rounds)
            stream.while_(flag, body)
        assert looped.numpy() == plain.numpy() != 1
    assert calls == [stream] * 3


@pytest.mark.parametrize("value", [0, -2])
def test_a_branch_runs_at_most_once(device, stream, kernels, around, value):
    x, flag = upload(device, [1]), upload(device, [value], "int32")
    with around():
        stream.if_(flag, lambda on: on.launch(kernels["axpy"], 1, x, x, 1, **ONE))
    assert x.numpy() == (2 if value else 1)


def test_they_nest(device, stream, kernels, around):
    one, total = upload(device, [1]), upload(device, [0])
    flags = upload(device, [3, 0], "int32")
    outer, inner = flags[:1], flags[1:]

    def add(amount):
        return lambda on: on.launch(kernels["axpy"], amount, one, total, 1, **ONE)

    def inner_round(on):
        add(1)(on)
        on.launch(kernels["decrement"], inner, **ONE)

    def outer_round(on):
        on.copy(inner, outer)
        on.while_(inner, inner_round)
        on.launch(kernels["decrement"], outer, **ONE)
        on.if_(outer, add(100))

    with around():
        stream.while_(outer, outer_round)
    assert total.numpy() == 3 + 2 + 1 + 200


def test_a_round_calls_back_each_time(device, stream, kernels, around):
    flag, calls = upload(device, [3], "int32"), []

    def body(on):
        on.callback(lambda: calls.append(None))
        on.launch(kernels["decrement"], flag, **ONE)

    with around():
        stream.while_(flag, body)
    gc.collect()
    stream.wait()
    assert len(calls) == 3


def test_a_graph_keeps_the_flag(cpu):
    stream, graph, decrement = cpu.stream(), se.Graph(), cpu.load(KERNELS)["decrement"]
    flag, count = np.ones(1, "int32"), np.zeros(1, "int32")
    watched = weakref.ref(flag)
    with stream.replay(graph):
        stream.if_(flag, lambda on: on.launch(decrement, count, **ONE))
    del flag
    stream.wait()
    assert watched() is not None
    stream.replay_again(graph)
    stream.wait()
    assert count == -2


@pytest.mark.parametrize("method", ["while_", "if_"])
def test_a_body_that_raises_runs_nothing(device, stream, around, method):
    x, flag, failure = upload(device, [1]), upload(device, [1], "int32"), KeyError()

    def fail(on):
        on.fill(x, 2)
        raise failure

    def hide(on):
        with pytest.raises(KeyError):
            on.if_(flag, fail)

    for body in (fail, lambda on: on.if_(flag, fail)):
        with pytest.raises(KeyError) as caught, around():
            getattr(stream, method)(flag, body)
        assert caught.value is failure
    with refused("none of it runs"), around():
        getattr(stream, method)(flag, hide)
    with refused("cannot wait on the host"), around():
        getattr(stream, method)(flag, lambda on: on.wait())
    assert x.numpy() == 1
    stream.if_(flag, lambda on: on.fill(x, 3))
    assert stream.wait() and x.numpy() == 3


def test_bad_arguments_name_their_cause(device, stream, around):
    flag, calls = upload(device, [1], "int32"), []
    for bad, phrase in (
        (1, "the flag is of type int"),
        (None, "the flag is of type NoneType"),
        (upload(device, [1]), "the flag holds float32"),
        (upload(device, [1], "int64"), "the flag holds int64"),
        (upload(device, [1, 1], "int32"), "the flag has 8 bytes"),
        (device.allocate(1, "int32", kind="pinned"), "the flag is host memory"),
    ):
        with refused(phrase) as caught, around():
            line = inspect.currentframe().f_lineno + 1
            stream.while_(bad, calls.append)
        assert (caught.value.file, caught.value.line) == (__file__, line)
    with refused("the body is of type NoneType"), around():
        stream.while_(flag, None)
    other = device.stream()
    with refused("on that body's stream"), around():
        stream.if_(flag, lambda _: other.if_(flag, calls.append))
    assert stream.wait() and other.wait() and not calls

# SPDX-License-Identifier: Apache-2.0
"""Waits, callbacks, threads and exit."""

import gc
import threading
import weakref

import numpy as np
import pytest
import streamexecutor as se
from support import KERNELS, held, refused, run_python, shared_array, upload


def test_each_wait_takes_a_timeout(device, stream):
    event = device.event()
    with held(stream):
        stream.record(event)
        for waiter in (stream, event, device):
            assert not waiter.wait(0)
            assert not waiter.wait(timeout=0.01)
    assert all(waiter.wait() for waiter in (event, stream, device))
    with refused("timeout is negative"):
        stream.wait(-1)


@pytest.mark.parametrize("through_event", [False, True])
def test_a_stream_waits_for_another(device, stream, through_event):
    other, event, x = device.stream(), device.event(), upload(device, [0])
    with held(stream):
        stream.fill(x, 1)
        stream.record(event)
        if through_event:
            other.wait_event(event)
        else:
            other.wait_stream(stream)
        assert not other.wait(0.02)
    assert other.wait()


def test_events_are_timed(device, stream):
    start, end = device.event(timed=True), device.event(timed=True)
    stream.record(start)
    stream.record(end)
    assert end.milliseconds_since(start) >= 0
    with refused("without timing"):
        end.milliseconds_since(device.event())


def test_a_wait_lets_other_threads_run(device, stream, kernels):
    flag, on_device = shared_array(device, [0], "int32")
    stream.launch(kernels["spin"], on_device, grid=1, block=1)
    threading.Timer(0.05, flag.fill, [1]).start()
    assert stream.wait()


@pytest.mark.parametrize(
    "wait",
    ["stream.wait", "event.wait", "device.wait", "flag.numpy", "flag.__dlpack__"],
)
def test_ctrl_c_ends_a_wait_and_exit_does_not_hang(device, tmp_path, wait):
    code = f"""
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        device = se.Device()
        stream, event, flag = device.stream(), device.event(), device.allocate(4)
        spin = device.load(KERNELS)["spin"]
        stream.fill(flag, 0)
        try:
            with se.Trace():
                stream.launch(spin, flag, grid=1, block=1)
                stream.record(event)
                threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()
                {wait}()
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run_python(tmp_path, code, SE_PLATFORM=device.platform) == "interrupted\n"


def test_a_callback_raises_in_the_next_wait(stream):
    stream.callback(lambda: {}["missing"])
    with pytest.raises(KeyError, match="missing"):
        stream.wait()
    stream.callback(stream.wait)
    with refused("callback"):
        stream.device.wait()
    assert stream.wait()


def test_a_callback_may_drop_anything(device, kernels):
    stream = device.stream()
    owned = [device.allocate(4), device.stream(), device.load(KERNELS, private=True)]
    owned.append(owned[0].__dlpack__())
    watched = weakref.ref(owned[0])
    stream.fill(owned[0], 1)
    stream.callback(owned.clear)
    assert stream.wait()
    assert watched() is None


def test_a_callback_that_refers_to_its_graph_is_collected(stream):
    class Model:
        def note(self):
            calls.append(self.graph is not None)

    model, calls = Model(), []
    model.graph, watched = se.Graph(), weakref.ref(model)
    with held(stream):
        with stream.replay(model.graph):
            stream.callback(model.note)
        del model
        gc.collect()
    stream.wait()
    gc.collect()
    assert (watched(), calls) == (None, [True])


def test_a_full_queue_does_not_starve_callbacks(device, stream, kernels):
    x, calls = upload(device, [0]), []
    for i in range(70_000):
        if i % 10_000 == 0:
            stream.callback(lambda: calls.append(0))
        stream.launch(kernels["axpy"], 1, x, x, 0, grid=1, block=1)
    stream.wait()
    assert len(calls) == 7


def test_threads_share_a_stream(cpu):
    stream, axpy = cpu.stream(), cpu.load(KERNELS)["axpy"]
    total = np.zeros(1, "float32")

    def work():
        for i in range(2000):
            stream.launch(axpy, 1, np.ones(1, "float32"), total, 1, grid=1, block=1)
            if i % 500 == 0:
                stream.wait()

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    stream.wait()
    assert total == [8000]


def test_exit_with_callbacks_and_daemon_threads(device, tmp_path):
    code = """
        import threading, time
        device = se.Device()
        def work():
            stream = device.stream()
            while True:
                stream.callback(lambda: time.sleep(0.001))
                stream.wait()
        for _ in range(3):
            threading.Thread(target=work, daemon=True).start()
        stream, started = device.stream(), threading.Event()
        stream.callback(lambda: (started.set(), time.sleep(0.1), print("finished")))
        for _ in range(100):
            stream.callback(lambda: time.sleep(1))
        exported = device.allocate(4).__dlpack__()
        started.wait()
    """
    assert run_python(tmp_path, code, SE_PLATFORM=device.platform) == "finished\n"


def test_exit_gives_up_on_a_blocked_callback(device, tmp_path):
    code = """
        import threading, time
        started = threading.Event()
        def block():
            started.set()
            while True:
                time.sleep(0.001)
        se.Device().stream().callback(block)
        print(started.wait())
    """
    assert run_python(tmp_path, code, SE_PLATFORM=device.platform) == "True\n"


def test_the_child_of_a_fork_gets_errors(cpu, tmp_path):
    code = """
        import os, sys, threading
        stream, gate, started = se.Device("ptx-cpu").stream(), threading.Event(), threading.Event()
        stream.callback(lambda: (started.set(), gate.wait()))
        started.wait()
        if not os.fork():
            try:
                stream.wait()
            except se.Error as error:
                print(error.cause)
            sys.exit()
        assert os.wait()[1] == 0
        gate.set()
    """
    assert "fork" in run_python(tmp_path, code)

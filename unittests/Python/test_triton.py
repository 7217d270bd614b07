# SPDX-License-Identifier: Apache-2.0
import inspect

import pytest
import streamexecutor as se
import streamexecutor.triton
from support import refused, run_python, upload

torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")
tl = pytest.importorskip("triton.language")
TensorDescriptor = pytest.importorskip(
    "triton.tools.tensor_descriptor"
).TensorDescriptor


@pytest.fixture
def place(device):
    streamexecutor.triton.use(device.platform)
    return triton.runtime.driver.active.get_active_torch_device()


@triton.jit
def axpy(a, x, y, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + i, a * tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)


def test_a_kernel_runs_on_tensors_and_buffers(device, place):
    x = torch.arange(1000.0, device=place)
    y = torch.ones_like(x)
    compiled = axpy[(8,)](2.0, x, y, 1000, BLOCK=128)
    compiled[(8, 1, 1)](1.0, x, y, 1000, 128)
    axpy[(0,)](2.0, x, y, 1000, BLOCK=128)
    streamexecutor.triton.bind(compiled, (8,))(4.0, x, y, 1000, 128)
    assert torch.equal(y, 7 * x + 1)
    with refused("too few arguments"):
        streamexecutor.triton.bind(compiled, (8,))(4.0, x)
    buffer = upload(device, [1] * 1000)
    axpy[(8,)](2.0, x, buffer, 1000, BLOCK=128)
    assert buffer.numpy().tolist() == (2 * x + 1).tolist()


@triton.jit
def gather(out, pair, half: tl.float16, flag, absent, SCALE: tl.constexpr):
    source, inner = pair
    stride, offset = inner
    values = tl.load(source + tl.arange(0, 4) * stride).to(tl.float32) + offset
    tl.store(out + tl.arange(0, 4), tl.where(flag, values * SCALE + half, 0.0))


def test_tuples_wrappers_and_strided_tensors(place):
    x = torch.arange(8, dtype=torch.int32, device=place)[::2]
    out = torch.zeros(4, device=place)
    gather[(1,)](out, (triton.reinterpret(x, tl.uint32), (2, 1)), 0.5, True, None, 10)
    assert out.tolist() == [10.5, 30.5, 50.5, 70.5]


def test_a_cpu_tensor_is_refused_on_the_gpu(gpu):
    streamexecutor.triton.use("cuda")
    x = torch.ones(16)
    with refused("is on the CPU", kind=se.ErrorKind.DEVICE_MISMATCH) as caught:
        line = inspect.currentframe().f_lineno + 1
        axpy[(1,)](2.0, x, x, 16, BLOCK=128)
    assert (caught.value.file, caught.value.line) == (__file__, line)


def test_a_platform_without_ptx_is_refused():
    with refused("Triton needs PTX"):
        streamexecutor.triton.use("host")


def make_tuned():
    configs = [triton.Config({"BLOCK": block}) for block in (128, 256)]
    return triton.autotune(configs, key=["n"], restore_value=["y"])(axpy)


def test_autotuning(device, place):
    x, y = torch.ones(2, 512, device=place)
    tuned = make_tuned()
    launch = tuned[lambda meta: (512 // meta["BLOCK"],)]
    with refused("cannot be tuned"), device.stream().replay(se.Graph()):
        launch(2.0, x, y, 512)
    launch(2.0, x, y, 512)
    assert y.tolist() == [3] * 512
    assert tuned.best_config.kwargs["BLOCK"] in (128, 256)


@triton.jit
def multiply(a, b, out, N: tl.constexpr):
    c = tl.make_tensor_descriptor(out, [N, N], [N, 1], [N, N])
    c.store([0, 0], tl.dot(a.load([0, 0]), b.load([0, 0])))


@pytest.mark.parametrize(("size", "blocks"), [(64, 1), (128, 2)])
def test_descriptors_scratch_and_clusters(place, size, blocks):
    requests = []

    def allocate(size, alignment, stream):
        requests.append(size)
        return torch.empty(size, dtype=torch.int8, device=place)

    triton.set_allocator(allocate)
    torch.manual_seed(0)
    a, b = torch.randint(-3, 4, (2, size, size), device=place).half()
    out = torch.zeros(size, size, device=place)
    maps = [TensorDescriptor.from_tensor(t, [size, size]) for t in (a, b[:-8])]
    compiled = multiply[(1,)](*maps, out, size, num_ctas=blocks)
    assert torch.equal(out, a[:, :-8].float() @ b[:-8].float())
    assert "cp.async.bulk.tensor" in compiled.asm["ptx"]
    assert requests == [blocks * compiled.metadata.global_scratch_size]


@pytest.mark.parametrize("schedule", se.Schedule)
def test_a_replay_takes_tritons_launches(device, place, stream, schedule):
    graph, x = se.Graph(schedule), torch.ones(16, device=place)
    y = torch.zeros_like(x)
    for a in (1.0, 2.0, 3.0):
        with stream.replay(graph):
            temporary = torch.zeros_like(x)
            axpy[(1,)](a, x, temporary, 16, BLOCK=128)
            axpy[(1,)](10.0, temporary, y, 16, BLOCK=128)
            del temporary
    assert y.tolist() == [60] * 16
    # PyTorch's own work, which zeroed the temporary, is no part of the graph.
    stream.replay_again(graph)
    assert y.tolist() == [120] * 16
    assert graph.statistics.longest_path == 2


def test_launch_hooks_are_called(place):
    seen, x = [], torch.ones(16, device=place)

    def note(metadata):
        seen.append(metadata.get()["name"])

    chains = (
        triton.knobs.runtime.launch_enter_hook,
        triton.knobs.runtime.launch_exit_hook,
    )
    for chain in chains:
        chain.add(note)
    try:
        axpy[(1,)](2.0, x, x, 16, BLOCK=128)
    finally:
        for chain in chains:
            chain.remove(note)
    assert seen == ["axpy", "axpy"]


PROGRAM = """
    import streamexecutor.triton, triton, triton.language as tl
    streamexecutor.triton.use()
    device = se.Device()

    @triton.jit(debug=True)
    def check(x):
        value = tl.load(x)
        tl.device_print("value", value)
        tl.device_assert(value > 0, "must be positive")

    def run(value):
        x, stream = se.Device().allocate(1, "int32"), se.Device().stream()
        stream.fill(x, value)
        stream.wait()
        check[(1,)](x, num_warps=1)
        device.wait() if device.platform == "cuda" else None

    run(42)
    try:
        run(-1)
    except se.Error as error:
        print(error.kind, error.line)
    if device.platform != "cuda":
        run(43)
"""


def test_prints_and_assertions(device, tmp_path):
    output = run_python(tmp_path, PROGRAM, SE_PLATFORM=device.platform)
    assert "value: 42" in output
    assert "ErrorKind.DEVICE_LOST 17" in output
    assert ("value: 43" in output) == (device.platform != "cuda")


def test_the_checked_mode_raises_past_a_tensors_end(cpu, tmp_path):
    code = """
        import streamexecutor.triton, torch, triton, triton.language as tl
        streamexecutor.triton.use("ptx-cpu")

        @triton.jit
        def clear(x):
            tl.store(x + tl.arange(0, 8), 0)

        clear[(1,)](torch.ones(8))
        try:
            clear[(1,)](torch.ones(7))
        except se.Error as error:
            print(error.line, error.cause)
    """
    output = run_python(tmp_path, code, SE_PTX_CPU_CHECKED="1")
    assert output.startswith("12 ") and "out of bounds" in output


def test_a_launch_raises_the_checkers_findings(cpu, tmp_path):
    code = """
        import streamexecutor.triton, triton, triton.language as tl
        streamexecutor.triton.use("ptx-cpu")

        @triton.jit
        def clear(x):
            tl.store(x, 0)

        device = se.Device("ptx-cpu")
        x, stream = device.allocate(1, "int32"), device.stream()
        stream.fill(x, 1)
        try:
            clear[(1,)](x)
        except se.Error as error:
            print(error.kind, error.cause)
    """
    output = run_python(tmp_path, code, SE_CHECK="1")
    assert output.startswith("ErrorKind.HAZARD")
    assert f"stream-race: launch of clear at {tmp_path}/program.py:14 " in output


def test_findings_inside_a_kernel_name_its_lines(cpu, tmp_path):
    code = """
        import streamexecutor.triton, torch, triton, triton.language as tl
        streamexecutor.triton.use("ptx-cpu")

        @triton.jit
        def double(x, N: tl.constexpr):
            place = x + tl.arange(0, N)
            tl.store(place, 2 * tl.load(place))

        whole = torch.ones(16)
        x = se.Device("ptx-cpu").allocate(4, "float32")
        for grid, array in ((1, whole[:4]), (2, whole[:4]), (1, whole[:3]), (1, x)):
            try:
                double[(grid,)](array, N=4)
                print("sound")
            except se.Error as error:
                print(error.cause.splitlines()[1])
    """
    # Code from Triton's cache would name the file of an earlier run.
    sound, race, bounds, unwritten = run_python(
        tmp_path, code, SE_CHECK="1", TRITON_CACHE_DIR=str(tmp_path)
    ).splitlines()
    assert sound == "sound"
    assert race.startswith("race: ") and "block (1, 0, 0)" in race
    assert bounds.startswith("bounds: ") and "offset 12 of parameter 0" in bounds
    assert unwritten.startswith("unwritten: ")
    assert all(f"{tmp_path}/program.py:" in text for text in (race, bounds, unwritten))


def test_descriptors_before_hopper(cpu, tmp_path):
    code = """
        import streamexecutor.triton, triton, triton.language as tl
        from triton.tools.tensor_descriptor import TensorDescriptor
        import torch
        streamexecutor.triton.use("ptx-cpu")

        @triton.jit
        def double(d):
            d.store([0, 0], 2 * d.load([0, 0]))

        x = torch.ones(3, 8)
        compiled = double[(1,)](TensorDescriptor.from_tensor(x, [2, 8]))
        print(compiled.metadata.target.arch, x.sum(1).tolist())
    """
    output = run_python(tmp_path, code, SE_PTX_CPU_CAPABILITY="8.0")
    assert output == "80 [16.0, 16.0, 8.0]\n"


def test_torch_may_be_imported_after_the_driver_is_chosen(gpu, tmp_path):
    code = """
        import streamexecutor.triton, triton
        streamexecutor.triton.use("cuda")
        import torch
        with torch.cuda.stream(side := torch.cuda.Stream()):
            print(triton.runtime.driver.active.get_current_stream(0) == side.cuda_stream)
    """
    assert run_python(tmp_path, code) == "True\n"


def test_torch_captures_tritons_launches(gpu):
    streamexecutor.triton.use("cuda")
    x, y = torch.ones(2, 16, device="cuda")
    axpy[(1,)](1.0, x, y, 16, BLOCK=128)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        axpy[(1,)](2.0, x, y, 16, BLOCK=128)
    graph.replay()
    graph.replay()
    assert y.tolist() == [6] * 16

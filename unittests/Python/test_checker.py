# SPDX-License-Identifier: Apache-2.0
from support import run_python


def test_a_wait_raises_a_race_with_the_programs_lines(device, tmp_path):
    code = """
        device = se.Device()
        first, second = device.stream(), device.stream()
        x = device.allocate(16, "int32")
        first.fill(x, 1)
        second.fill(x, 2)
        try:
            second.wait()
        except se.Error as error:
            print(error.kind, error.line, error.cause)
        second.wait_stream(first)
        second.fill(x, 3)
        second.wait()
    """
    output = run_python(tmp_path, code, SE_CHECK="1", SE_PLATFORM=device.platform)
    assert output.startswith("ErrorKind.HAZARD 9 ")
    for line in ("5,", "6 on stream 1", "7 on stream 2"):
        assert f"at {tmp_path}/program.py:{line}" in output


def test_implicit_waits_raise_and_the_packages_polls_do_not(tmp_path):
    code = """
        device = se.Device("host")
        stream = device.stream()
        x, values = device.allocate(4, "int32"), np.zeros(4, "int32")
        stream.copy(x, values)
        values[0] = 1
        # These fill several batches, whose arrays are freed after a poll.
        for i in range(500):
            stream.copy(x, np.full(4, i, "int32"))
        for buffer in (x, device.allocate(4)):
            try:
                buffer.numpy()
            except se.Error as error:
                print(*(line.split()[0] for line in error.cause.splitlines()[1:]))
    """
    output = run_python(tmp_path, code, SE_CHECK="1")
    assert output == "host-changed:\nunwritten-download:\n"

# SPDX-License-Identifier: Apache-2.0
"""Runs the Python in each document, with its blocks one after another."""

import re
from pathlib import Path

import pytest
import streamexecutor as se
from support import open_or_skip, run_python

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
PROGRAMS = {
    path.name: code
    for path in PAGES
    if (code := "".join(re.findall("```python\n([^`]*)```", path.read_text("utf-8"))))
}


def run_page(name, directory, **environment):
    """Runs a page's code, and then the tests that it defines."""
    code = PROGRAMS[name]
    for library in ("torch", "triton"):
        if library in code:
            pytest.importorskip(library)
    if ".compile(" in code:
        try:
            se.compile_cuda("", "sm_80")
        except se.Error as error:
            pytest.skip(error.cause)
    open_or_skip("ptx-cpu")
    code += "".join(f"{test}()\n" for test in re.findall(r"def (test_\w+)", code))
    output = run_python(directory, code + "print('ended')", **environment)
    assert output.endswith("ended\n")


@pytest.fixture(autouse=True)
def in_the_checkout(monkeypatch):
    monkeypatch.chdir(ROOT)


@pytest.mark.parametrize("name", sorted(PROGRAMS))
def test_the_code_runs(device, name, tmp_path):
    run_page(name, tmp_path, SE_PLATFORM=device.platform)


def test_the_pictured_race_is_found(tmp_path):
    log = tmp_path / "findings"
    run_page("checking-kernels.md", tmp_path, SE_CHECK="1", SE_CHECK_LOG=str(log))
    assert log.read_text().startswith("race: ")
    assert sorted(re.findall(r"reverse\.cu:(\d+)", log.read_text())) == ["3", "4"]

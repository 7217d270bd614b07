# SPDX-License-Identifier: Apache-2.0
"""Runs the Python in each document, with its blocks one after another."""

import re
from pathlib import Path

import pytest
from support import open_or_skip, run_python

ROOT = Path(__file__).parents[2]
PROGRAMS = {
    path.name: code
    for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    if (code := "".join(re.findall("```python\n([^`]*)```", path.read_text("utf-8"))))
}


@pytest.mark.parametrize("name", sorted(PROGRAMS))
def test_the_code_runs(device, name, tmp_path, monkeypatch):
    for library in ("torch", "triton"):
        if library in PROGRAMS[name]:
            pytest.importorskip(library)
    open_or_skip("ptx-cpu")
    monkeypatch.chdir(ROOT)
    code = PROGRAMS[name] + "print('ended')"
    assert run_python(tmp_path, code, SE_PLATFORM=device.platform).endswith("ended\n")

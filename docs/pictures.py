#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Draws schedule.svg and finding.svg from what the code in the documents prints.

It needs Graphviz, NVRTC and the Python package.
"""

import os
import re
import subprocess
import sys
import tempfile
import textwrap
from html import escape
from pathlib import Path

DOCS = Path(__file__).resolve().parent
FONT = 'fontname="Courier" fontsize=12'
STYLE = f"bgcolor=white pad=0.2 ranksep=0.35 {FONT} node [{FONT}]"


def read_code(page: str) -> str:
    """Gives the page's first block of Python."""
    blocks: list[str] = re.findall("```python\n([^`]*)```", (DOCS / page).read_text())
    return blocks[0]


def run(code: str, check: bool) -> str:
    """Runs the code as main.py, and gives its output without folders' names."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "main.py")
        program.write_text(code)
        done = subprocess.run(
            [sys.executable, program],
            cwd=DOCS.parent,
            env={**os.environ, "SE_PLATFORM": "ptx-cpu", "SE_CHECK": str(int(check))},
            capture_output=True,
            text=True,
            check=not check,
        )
    return re.sub(r"/[^\s(]*/", "", done.stdout + done.stderr)


def make_panel(lines: list[str], marked: str, colour: str) -> str:
    """A label of text, in which what matches `marked` is red."""
    rows = ""
    for line in lines:
        text = escape(line, quote=False).replace(" ", "\N{NO-BREAK SPACE}")
        text = re.sub(marked, r'<font color="#b3261e">\g<0></font>', text)
        rows += f'<tr><td align="left">{text}</td></tr>'
    style = f'bgcolor="{colour}" color="{colour}" border="8" cellborder="0"'
    return f'<<table {style} cellpadding="1" cellspacing="1">{rows}</table>>'


def number(code: str) -> list[str]:
    return [f"{n:2}  {line}" for n, line in enumerate(code.splitlines(), 1)]


def draw(name: str, body: str) -> None:
    graph = f"digraph {name} {{ {STYLE} {body} }}"
    command = ["dot", "-Tsvg", f"-o{DOCS / name}.svg"]
    subprocess.run(command, input=graph, text=True, check=True)


def draw_schedule() -> None:
    code = read_code("replay.md")
    graph = run(code + "print(graph.to_dot())", check=False)
    lines = [line for line in number(code) if re.match(r"..  (for|    )", line)]
    listing = make_panel(lines, "with.*", "#f3f4f6")
    commands = graph[graph.index("{") + 1 : graph.rindex("}")]
    spaced = f'subgraph cluster {{ label="" color=white margin=14 {commands} }}'
    draw("schedule", f"labelloc=t label={listing} {spaced}")


def draw_finding() -> None:
    code = read_code("checking-kernels.md")
    report = run(code, check=True).split("the checker found:\n")[1].splitlines()
    lines = [part for line in report for part in textwrap.wrap(line, 54)]
    kernel = make_panel(number(code.split('"""')[1]), r"^\s[34].*", "#f3f4f6")
    finding = make_panel(lines, r"^race|reverse\.cu:\d", "#fff4e5")
    draw("finding", f"node [shape=plain] a [label={kernel}] b [label={finding}]")


if __name__ == "__main__":
    draw_schedule()
    draw_finding()

#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Checks that the includes in lib/ follow the layers of docs/architecture.md."""

import graphlib
import re
import sys
from pathlib import Path

# A folder may include only itself and those before it.
LAYERS = [
    "Support",
    "Cache",
    "Image",
    "PTX",
    "OpenCLC",
    "Effects",
    "CPU",
    "Plugin",
    "Core/Base",
    "Core/Lifetime",
    "Core/Memory",
    "Core/Code",
    "Core/Command",
    "Core/Checker",
    "Core/Queue",
    "Core/Replay",
    "Core/Observers",
    "Core/Registry",
    "CUDACompiler",
    "platforms",
    "platforms/dry-run",
    "platforms/host",
    "CAPI",
]
PTX_CPU_LAYERS = [
    f"platforms/ptx-cpu{stage}"
    for stage in (
        "/IR",
        "/Frontend",
        "/Analysis",
        "/CodeGen",
        "/Matrices",
        "/Instructions",
        "/Checker",
        "/Runtime",
        "",
    )
]
NOT_FOR_THE_CORE = {"PTX", "OpenCLC", "CPU"}
VENDOR_FORMAT = re.compile(r"SE_IMAGE_(PTX|CUDA|OPENCL)\w*|(get|has)(CUDA|OpenCL)\w+")
INCLUDE = re.compile(r'^#include "([^"]+)"', re.MULTILINE)


def find_fault(folder: str, other: str) -> str | None:
    """Says why files in `folder` may not include those in `other`."""
    if folder in PTX_CPU_LAYERS and other in PTX_CPU_LAYERS:
        is_before = PTX_CPU_LAYERS.index(other) <= PTX_CPU_LAYERS.index(folder)
        return None if is_before else f"{other} does not come before {folder}"
    if folder.startswith("platforms/"):
        if other.startswith("Core/"):
            return "a platform does not use the core"
        if other.startswith("platforms/") and other != folder:
            return "a platform does not use another"
        return None
    if folder == "platforms" and other.startswith("platforms/"):
        return None
    if folder not in LAYERS:
        return f"{folder} is not among the layers"
    if other not in LAYERS[: LAYERS.index(folder) + 1]:
        return f"{other} does not come before {folder}"
    if folder.startswith("Core/") and other in NOT_FOR_THE_CORE:
        return f"the core does not use {other}"
    return None


def check(lib: Path) -> list[str]:
    faults = []
    # A header and the source of the same name count as one unit.
    needs: dict[str, set[str]] = {}
    for path in sorted(lib.rglob("*")):
        if path.suffix not in (".h", ".cpp"):
            continue
        name = path.relative_to(lib)
        text = path.read_text(encoding="utf-8")
        unit = str(name.with_suffix(""))
        if unit.startswith("Core/") and (found := VENDOR_FORMAT.search(text)):
            faults.append(f"{name}: {found[0]} belongs in Image")
        for other in map(Path, INCLUDE.findall(text)):
            if not (lib / other).exists():
                continue
            if fault := find_fault(str(name.parent), str(other.parent)):
                faults.append(f"{name} includes {other}: {fault}")
            if other.suffix == ".h":
                needs.setdefault(unit, set()).update(
                    {str(other.with_suffix(""))} - {unit}
                )
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as cycle:
        faults.append("an include cycle: " + " <- ".join(cycle.args[1]))
    return faults


if __name__ == "__main__":
    problems = check(Path(__file__).resolve().parent.parent / "lib")
    sys.exit("\n".join(problems) or 0)

#!/usr/bin/env python3
"""Draws se-bench's JSON output as an SVG chart: chart.py RESULTS.json > CHART.svg"""

import json
import sys
from html import escape
from pathlib import Path

# Each bar's label and benchmark, and the counters of the baseline and of our side.
BARS = [
    ("Decoding, against a captured graph", "cuda/decode", "captured", "inferred"),
    ("... against launches", "cuda/decode", "launches", "inferred"),
    ("Training, against a captured graph", "cuda/training/20", "captured", "body"),
    ("A loop, against a graph and a read-back", "cuda/loop", "captured", "inferred"),
    ("Conjugate gradients, against the runtime", "cuda/solver", "runtime", "ours"),
    ("One launch, against cuLaunchKernel", "cuda/launch", "driver", "typed"),
    ("... with overlap", "cuda/overlap", "driver", "overlap"),
    ("16 threads, against one lock", "cuda/threads", "locked", "ours"),
    ("512 MiB to the device, pageable", "cuda/pageable/536870912", "driver-in", "in"),
    ("512 MiB to the host, pageable", "cuda/pageable/536870912", "driver-out", "out"),
    ("Allocation, against cuMemAllocAsync", "cuda/allocate", "driver", "ours"),
]
LEFT, WIDTH, ROW = 300, 340, 26


def get_gain(counters: dict[str, float], base: str, ours: str) -> float:
    """Prefers the median of the rounds' ratios to the ratio of two medians."""
    if f"{ours}/{base}" in counters:
        return 1 / counters[f"{ours}/{base}"]
    return counters.get(f"{base}/{ours}", counters[base] / counters[ours])


def main() -> None:
    results = json.loads(Path(sys.argv[1]).read_text())["benchmarks"]
    # With repetitions, their median comes after them.
    by_name = {
        result["name"].split("/iterations")[0]: result
        for result in results
        if result.get("aggregate_name", "median") == "median"
    }
    gains = [get_gain(by_name[name], base, ours) for _, name, base, ours in BARS]
    scale = WIDTH / max(gains)
    height = ROW * (len(BARS) + 2)
    title = escape(
        f"Times faster than the baseline, on {by_name['cuda/launch']['label']}"
    )

    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="700" height="{height}"')
    print('  font-family="sans-serif" font-size="13">')
    print('<rect width="100%" height="100%" fill="white"/>')
    print(f'<text x="10" y="20" font-weight="bold">{title}</text>')
    for row, (bar, gain) in enumerate(zip(BARS, gains, strict=True), start=2):
        y, length = ROW * row, round(gain * scale)
        print(f'<text x="{LEFT - 8}" y="{y}" text-anchor="end">{escape(bar[0])}</text>')
        print(
            f'<rect x="{LEFT}" y="{y - 14}" width="{length}" height="18" fill="#36a"/>'
        )
        print(f'<text x="{LEFT + length + 6}" y="{y}">{gain:.2f}</text>')
    print("</svg>")


if __name__ == "__main__":
    main()

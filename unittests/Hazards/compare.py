#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Runs the planted faults and their twins under compute-sanitizer and SE_CHECK=1.

It prints the tables of docs/checker-comparison.md.
"""

import argparse
import os
import re
import signal
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# Each tool has the options with which it finds the most.
TOOLS = {
    "memcheck": ["--padding=256", "--leak-check=full", "--report-api-errors=no"],
    "racecheck": [],
    "initcheck": [],
    "synccheck": [],
}
PLATFORMS = ["cuda", "ptx-cpu"]
COLUMNS = [*TOOLS, *PLATFORMS]
# These verdicts are not findings.
TROUBLES = {"not-run", "timeout", "crash", "error", "wrong-answer"}
TWINS_IN_A_PROCESS = 8
TIMEOUT_SECONDS = 60

Verdicts = dict[tuple[str, str], list[str]]


@dataclass
class Runner:
    root: Path
    logs: Path

    def execute(self, column: str, form: str, names: list[str]) -> str:
        """Gives the output of one process, from its log if there is one."""
        log = self.logs / f"{column}.{form}.{names[0]}.{len(names)}.txt"
        if log.exists():
            return log.read_text()
        command = [f"{self.root}/bin/se-hazards", f"{self.root}/data/hazards"]
        environment = {
            k: v for k, v in os.environ.items() if not k.startswith("SE_CHECK")
        }
        if column in TOOLS:
            tool = ["compute-sanitizer", f"--tool={column}", *TOOLS[column]]
            options = [
                "--show-backtrace=no",
                "--print-limit=4",
                "--max-connections=256",
            ]
            command = [*tool, *options, *command, "cuda"]
        else:
            command.append(column)
            environment["SE_CHECK"] = "1"
        with subprocess.Popen(
            [*command, form, *names],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment,
            errors="replace",
            start_new_session=True,
        ) as process:
            try:
                output = process.communicate(timeout=TIMEOUT_SECONDS)[0]
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                output = process.communicate()[0] + "\ntimeout\n"
        log.write_text(output)
        return output

    def judge(self, column: str, form: str, names: list[str]) -> Verdicts:
        """Runs cases in one process, and again each alone if that is not clean."""
        output = self.execute(column, form, names)
        verdicts = {
            (column, name): read_verdict(column, name, output) for name in names
        }
        if len(names) > 1 and any(verdicts.values()):
            for name in names:
                verdicts |= self.judge(column, form, [name])
        return verdicts


def has_report(output: str) -> bool:
    """Whether compute-sanitizer found anything."""
    if not re.search(r"(ERROR|RACECHECK) SUMMARY: [1-9]", output):
        return False
    # The runtime keeps its pinned staging memory until the process ends, so only
    # a leak on the device's heap counts.
    aside = r"COMPUTE-SANITIZER|\w+ SUMMARY|Leaked \S+ bytes at \w+$"
    return bool(re.search(rf"^=+ (?!{aside})\S", output, re.MULTILINE))


def read_verdict(column: str, name: str, output: str) -> list[str]:
    if column in TOOLS and has_report(output):
        return ["found"]
    result = re.search(rf"^result {name} (.*)$", output, re.MULTILINE)
    if not result:
        return ["timeout" if "\ntimeout\n" in output else "crash"]
    words = result[1].split()
    findings = [word for word in words if word != "device-lost"]
    # A GPU stops at some faults, whoever is watching. ptx-cpu says where and why.
    return findings or (words if column == "ptx-cpu" else [])


def is_finding(verdict: list[str]) -> bool:
    return bool(set(verdict) - TROUBLES)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|")


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def print_tables(cases: dict[str, str], faults: Verdicts, twins: Verdicts) -> None:
    def flagged(verdicts: Verdicts, *columns: str) -> set[str]:
        return {
            name
            for name in cases
            for column in columns
            if is_finding(verdicts[column, name])
        }

    groups = [[tool] for tool in TOOLS] + [list(TOOLS)] + [[name] for name in PLATFORMS]
    print_header(f"Of {len(cases)}", *TOOLS, "any of the four", *PLATFORMS)
    for title, verdicts in ("faults found", faults), ("twins flagged", twins):
        print_row(title, *(len(flagged(verdicts, *group)) for group in groups))

    theirs, ours = flagged(faults, *TOOLS), flagged(faults, *PLATFORMS)
    print_header("Found by", "Faults")
    print_row("both", len(theirs & ours))
    print_row("only `SE_CHECK=1`", len(ours - theirs))
    for title, names in (
        ("only compute-sanitizer", theirs - ours),
        ("neither", cases.keys() - theirs - ours),
    ):
        print_row(title, ", ".join(f"`{name}`" for name in sorted(names)) or 0)

    print_header("Case", "Fault", *COLUMNS)
    for name, fault in cases.items():
        print_row(
            f"`{name}`", fault, *(", ".join(faults[column, name]) for column in COLUMNS)
        )

    print_header("Twin", *COLUMNS)
    for name in cases:
        if any(twins[column, name] not in ([], ["not-run"]) for column in COLUMNS):
            print_row(
                f"`{name}`", *(", ".join(twins[column, name]) for column in COLUMNS)
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="a build tree or an unpacked bundle")
    parser.add_argument(
        "--logs",
        type=Path,
        help="keeps each run's output; a run that it has is not repeated",
    )
    parser.add_argument("--columns", nargs="+", choices=COLUMNS, default=COLUMNS)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()

    listing = subprocess.check_output(
        [f"{arguments.root}/bin/se-hazards", "--list"], text=True
    )
    cases = {
        name: fault
        for name, _, fault in (line.split("\t") for line in listing.splitlines())
    }
    names = list(cases)
    batches = {
        "twin": [
            names[i : i + TWINS_IN_A_PROCESS]
            for i in range(0, len(names), TWINS_IN_A_PROCESS)
        ],
        "fault": [[name] for name in names],
    }
    verdicts = {
        form: {(column, name): ["not-run"] for column in COLUMNS for name in names}
        for form in batches
    }
    with (
        tempfile.TemporaryDirectory() as scratch,
        ThreadPoolExecutor(arguments.jobs) as pool,
    ):
        runner = Runner(arguments.root, arguments.logs or Path(scratch))
        runner.logs.mkdir(parents=True, exist_ok=True)
        runs = [
            (form, pool.submit(runner.judge, column, form, batch))
            for form in batches
            for batch in batches[form]
            for column in arguments.columns
        ]
        for form, run in runs:
            verdicts[form] |= run.result()
    print_tables(cases, verdicts["fault"], verdicts["twin"])


if __name__ == "__main__":
    main()

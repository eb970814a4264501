#!/usr/bin/env python3
"""Checks the expected_noise of candidates, by searching simulated noise.

In n searches, n x candidates should have an expected_noise of x or less. Prints a table of
their number over that, and fails if one is significantly outside a factor of two.
"""

import argparse
import json
import math
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LEVELS = (10.0, 1.0, 0.1, 0.01, 0.001)
LEAST_COUNT = 10  # Skip a level at which fewer candidates than this are expected.
BATCH_SAMPLES = 2**23


@dataclass(frozen=True)
class Case:
    input: str  # The input's suffix. A .fil is searched over DMs.
    log2_samples: int
    options: str
    runs: int


PLAIN = "--searches accel --no-coherent"
CASES = [
    Case(".fft", 14, "-zmax 0 -numharm 1", 2000),
    Case(".fft", 16, "-zmax 0 -numharm 8", 2000),
    Case(".fft", 15, "-zmax 50 -numharm 8", 1000),
    Case(".fft", 15, "-zmax 20 -numharm 4 -locpow", 1000),
    Case(".dat", 14, "-zmax 0 -numharm 1", 10000),
    Case(".dat", 14, "-zmax 0 -numharm 8", 10000),
    Case(".dat", 16, "-zmax 0 -numharm 32", 1000),
    Case(".dat", 20, "-zmax 0 -numharm 16", 300),
    Case(".dat", 15, "-zmax 50 -numharm 8", 1000),
    Case(".dat", 15, "-zmax 200 -numharm 1", 1000),
    Case(".dat", 18, "-zmax 200 -numharm 8", 150),
    Case(".fft", 15, "-zmax 20 -wmax 100 -numharm 4", 300),
    Case(".dat", 15, "-zmax 50 -wmax 200 -numharm 8", 150),
    Case(".dat", 15, "--method resample --accel-max 40000 -numharm 8", 1000),
    Case(".dat", 17, "--method resample --accel-max 5000 -numharm 2", 200),
    Case(".fil", 15, f"{PLAIN} -numdms 100 -dmstep 0.1 -zmax 0", 150),
    Case(".fil", 15, f"{PLAIN} -numdms 100 -dmstep 0.5 -zmax 0 -numharm 32", 100),
    Case(".fil", 15, f"{PLAIN} -numdms 50 -dmstep 1 -zmax 0 -numharm 1", 200),
    Case(".fil", 15, f"{PLAIN} -numdms 50 -dmstep 1 -zmax 0", 1000),
    Case(".fil", 15, f"{PLAIN} -numdms 50 -dmstep 1 -zmax 50", 100),
    Case(".fil", 15, f"{PLAIN} -numdms 100 -dmstep 10 -zmax 0", 150),
    Case(".fil", 15, f"{PLAIN} -numdms 50 -dmstep 10 -zmax 0 --min-num-dms 1", 100),
    Case(".fil", 15, f"{PLAIN} -numdms 300 -dmstep 10 -zmax 0 -flo 100 -fhi 125", 100),
    Case(".fil", 15, f"{PLAIN} -numdms 100 -dmstep 1 -zmax 0 --min-num-dms 4", 100),
    Case(".fil", 15, f"{PLAIN} -numdms 100 -dmstep 1 -zmax 0 --sigma-threshold 6", 200),
    Case(".fil", 15, f"{PLAIN} -numdms 100 -dmstep 1 -zmax 0 --short-period 0.02", 100),
    Case(
        ".fil",
        15,
        f"{PLAIN} -numdms 50 -dmstep 1 --method resample --accel-max 9000",
        40,
    ),
    Case(".fil", 15, f"{PLAIN} -numdms 50 -dmstep 1 -zmax 10 -wmax 40 -numharm 4", 20),
    Case(".fil", 15, f"{PLAIN} -zmax 0", 300),
    Case(".fil", 15, f"{PLAIN} -zmax 200", 20),
    Case(".fil", 19, f"{PLAIN} -numdms 100 -dmstep 1 -zmax 0 -numharm 16", 25),
    Case(".dat", 15, "--coherent -zmax 0 -numharm 1", 1000),
    Case(".dat", 16, "--coherent -zmax 0 -numharm 8", 1000),
    Case(".dat", 15, "--coherent -zmax 50 -numharm 4", 1000),
    Case(".dat", 17, "--coherent -zmax 200 -numharm 8", 300),
    Case(".dat", 20, "--coherent -zmax 50 -numharm 8", 100),
    Case(".fft", 16, "--coherent -zmax 20 -numharm 16", 300),
    Case(".dat", 15, "--coherent -zmax 20 -wmax 100 -numharm 4", 150),
    Case(".dat", 15, "--coherent --method resample --accel-max 40000", 300),
    Case(".dat", 14, "ffasearch", 1000),
    Case(".dat", 16, "ffasearch", 400),
    Case(".dat", 18, "ffasearch --min-period 2", 300),
    Case(".dat", 16, "ffasearch --bins 64 --drift-step 1", 400),
    Case(".fil", 15, "-numdms 50 -dmstep 1 -zmax 0 --searches accel", 150),
    Case(".fil", 15, "-numdms 100 -dmstep 0.1 -zmax 20 --searches accel", 100),
    Case(".fil", 15, "-numdms 100 -dmstep 1 --searches slow", 150),
    Case(".fil", 15, "-numdms 30 -dmstep 10 -zmax 20", 150),
    Case(".fil", 15, "-zmax 0", 100),
    Case(".dat", 14, "--orbits shortest=60,companion=0.2,spin=0.01 -numharm 4", 1500),
    Case(".dat", 14, "--orbits shortest=30,companion=0.2,spin=0.004", 1000),
    Case(".dat", 14, "--orbits shortest=20,companion=0.2,spin=0.002", 300),
    Case(".dat", 16, "--orbits shortest=200,companion=0.4,spin=0.02", 500),
    Case(".dat", 16, "--orbits shortest=100,companion=0.5,spin=0.02", 300),
    Case(".dat", 16, "--orbits shortest=100,companion=0.5,spin=0.005", 100),
    Case(".dat", 18, "--orbits shortest=600,companion=0.5,spin=0.02", 100),
    Case(
        ".fil",
        15,
        "-numdms 10 -dmstep 5 -zmax 10 --searches accel --segments 1,2,4",
        100,
    ),
]


class Tools:
    def __init__(self, executables: Path, folder: Path) -> None:
        self.executables = executables
        self.folder = folder

    def run(self, line: str) -> None:
        tool, *words = line.split()
        command = [str(self.executables / tool), "--quiet", "-ncpus", "1", *words]
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            sys.exit(f"{tool} failed: {done.stderr.strip()}")

    def collect(self, pattern: str) -> list[float]:
        """The expected_noise of every candidate. Empties the folder."""
        values = [
            float(candidate["expected_noise"])
            for path in self.folder.glob(pattern)
            for candidate in json.loads(path.read_bytes())["candidates"]
        ]
        shutil.rmtree(self.folder)
        self.folder.mkdir()
        return values


def search_series(tools: Tools, case: Case, seed: int, count: int) -> list[float]:
    """One long series is cut up. The spectrum of white noise is white noise too."""
    samples = 2**case.log2_samples
    tools.run(f"fakepsr -dt 1e-3 -nsamp {samples} -o one.dat")
    tools.run(f"fakepsr -nsamp {samples * count} -seed {seed} -o all.dat")
    inf = (tools.folder / "one.inf").read_bytes()
    with (tools.folder / "all.dat").open("rb") as noise:
        for item in range(count):
            (tools.folder / f"{item}{case.input}").write_bytes(noise.read(4 * samples))
            (tools.folder / f"{item}.inf").write_bytes(inf)
    names = " ".join(f"{item}{case.input}" for item in range(count))
    tool = "" if case.options.startswith("ffasearch") else "accelsearch"
    tools.run(f"{tool} {case.options} -sigma 1 {names}")
    return tools.collect("*_*.json")


def search_filterbank(tools: Tools, case: Case, seed: int) -> list[float]:
    """A DM of 1 delays the lowest channel by 0.9 samples.

    Without -numdms, psrsearch plans the DMs, masks and barycentres.
    """
    samples = 2**case.log2_samples
    tools.run(f"fakepsr -dt 1e-3 -nsamp {samples} -nchan 32 -seed {seed} -o noise.fil")
    common = "-fold 0 --noise-limit 1e9"
    if "-numdms" in case.options:
        common += " -nobary -nomask"
    tools.run(f"psrsearch {common} {case.options} -o out noise.fil")
    return tools.collect("out/candidates.json")


def search_noise(tools: Tools, case: Case, first_seed: int, runs: int) -> list[float]:
    if case.input == ".fil":
        seeds = range(first_seed, first_seed + runs)
        return [x for seed in seeds for x in search_filterbank(tools, case, seed)]
    batch = max(1, BATCH_SAMPLES >> case.log2_samples)
    return [
        value
        for first in range(0, runs, batch)
        for value in search_series(
            tools, case, first_seed + first, min(batch, runs - first)
        )
    ]


def judge(values: list[float], runs: int, level: float) -> tuple[str, bool]:
    """A cell of the table, and whether it passes."""
    expected = level * runs
    count = sum(value <= level for value in values)
    low, high = expected / 2, expected * 2
    is_reached = max(values, default=level) >= level
    if expected < LEAST_COUNT or not (is_reached or count > high):
        # The level is too rare to count, or below the search's threshold.
        return "", True
    passes = low - 2 * math.sqrt(low) <= count <= high + 2 * math.sqrt(high)
    return f"{count / expected:.2f} ({count})" + ("" if passes else " FAILS"), passes


def run_case(
    arguments: argparse.Namespace, number: int
) -> tuple[str, list[tuple[str, bool]]]:
    """The start of a row of the table, and its cells. It has none if it was not chosen."""
    case = CASES[number]
    runs = math.ceil(case.runs * arguments.effort)
    row = f"| {case.input} | 2^{case.log2_samples} | `{case.options}` | {runs}"
    if not re.search(arguments.only, row):
        return row, []
    with tempfile.TemporaryDirectory() as folder:
        tools = Tools(arguments.bin.resolve(), Path(folder))
        values = search_noise(tools, case, number * 10**9, runs)
    return row, [judge(values, runs, level) for level in LEVELS]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--bin", type=Path, default=ROOT / "build/bin", help="Stretto's executables")
    add("--effort", type=float, default=1.0, help="multiplies the searches made [1]")
    add("--only", default="", help="run the rows that match this expression")
    add("--jobs", type=int, help="rows at once [the processors]")
    arguments = parser.parse_args()
    if not (arguments.bin / "accelsearch").is_file():
        parser.error(f"{arguments.bin} has no accelsearch")

    titles = ["Input", "Samples", "Options", "Searches", *(f"{x:g}" for x in LEVELS)]
    print("| " + " | ".join(titles) + " |\n" + "|---" * len(titles) + "|")
    verdicts: list[bool] = []
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for row, cells in pool.map(partial(run_case, arguments), range(len(CASES))):
            if cells:
                print(" | ".join([row, *(text for text, _ in cells)]), "|", flush=True)
                verdicts += [passes for text, passes in cells if text]
    if not verdicts:
        sys.exit("nothing was counted")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/env python3
"""Measures the share of simulated pulsars that accelsearch recovers, against their S/N.

Every search gets the same series, and a threshold at which it gives the same number of
candidates in noise. Prints a table and draws the curves. Needs matplotlib.
With --methods, it compares the sigmas of the two acceleration searches instead.
"""

import argparse
import math
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

ROOT = Path(__file__).resolve().parent.parent
FALSE_ALARMS_PER_SEARCH = 0.5
# In every case, noise gives more than FALSE_ALARMS_PER_SEARCH above this.
LOWEST_SIGMA = 1.5
FIRST_NOISE_SEED = 10**9
STYLES = {"Stretto": ("#0b6e99", "o-"), "PRESTO": ("#b5541c", "x--")}
OTHER_STYLE = ("0.45", ".:")

# A search drops a candidate that is near one of these multiples of a stronger one.
SIMPLE_RATIOS = np.array(
    [(a / b) ** sign for a in range(1, 6) for b in range(1, 17) for sign in (1, -1)]
)


@dataclass(frozen=True)
class Case:
    name: str
    samples: int
    sample_time_s: float
    periods_s: tuple[float, float]
    duty_cycle: float
    snrs: tuple[float, ...]
    pulsars_per_series: int
    options: str
    most_accel_m_s2: float = 0.0
    most_jerk_m_s3: float = 0.0
    # Only Stretto runs these.
    alternatives: dict[str, str] = field(default_factory=dict)


CASES = [
    Case(
        name="Slow",
        samples=2**20,
        sample_time_s=4e-3,
        periods_s=(0.25, 2.0),
        duty_cycle=0.04,
        snrs=(5, 6, 7, 8, 9, 10),
        pulsars_per_series=25,
        options="-zmax 0 -numharm 16",
    ),
    Case(
        name="Fast",
        samples=2**20,
        sample_time_s=64e-6,
        periods_s=(0.0015, 0.01),
        duty_cycle=0.15,
        snrs=(4, 5, 6, 7, 8, 9),
        pulsars_per_series=50,
        options="-zmax 0 -numharm 8",
    ),
    Case(
        name="Accelerated",
        samples=2**19,
        sample_time_s=1e-3,
        periods_s=(0.02, 0.05),
        duty_cycle=0.1,
        snrs=(5, 6, 7, 8, 9, 10),
        pulsars_per_series=50,
        options="-zmax 50 -numharm 8",
        most_accel_m_s2=250.0,
        alternatives={"Stretto, resampling": "--method resample --accel-max 250"},
    ),
    Case(
        name="Jerked",
        samples=2**19,
        sample_time_s=1e-3,
        periods_s=(0.02, 0.03),
        duty_cycle=0.1,
        snrs=(5, 6, 7, 8, 9, 10),
        pulsars_per_series=50,
        options="-zmax 10 -wmax 160 -numharm 4",
        most_accel_m_s2=50.0,
        most_jerk_m_s3=1.6,
        alternatives={"Stretto, no -wmax": "-zmax 10 -numharm 4"},
    ),
]

# In a shorter observation, these drifts would need speeds at which resampling leaves a cubic term.
NARROW = Case(
    name="Fast and narrow",
    samples=2**20,
    sample_time_s=64e-6,
    periods_s=(0.004, 0.005),
    duty_cycle=0.04,
    snrs=(15,),
    pulsars_per_series=40,
    options="-numharm 16",
)
NARROW_DRIFTS = (200, 600, 2400)  # The greatest z of the 16th harmonic.
MOST_ZMAX = 1200
SPEED_OF_LIGHT_M_S = 299792458.0


@dataclass(frozen=True)
class Candidate:
    sigma: float
    harmonics: int
    r: float


@dataclass
class Search:
    """One program with one set of options, and what it has found."""

    label: str
    command: list[str]
    threshold: float = LOWEST_SIGMA
    recovered: dict[float, list[bool]] = field(default_factory=dict)  # by S/N

    def run(self, series: Path) -> list[Candidate]:
        """The candidates above the threshold. Both programs write the same text."""
        sigma = f"{self.threshold - 0.01:.3f}"
        run_tool([*self.command, "-sigma", sigma, series.name], series.parent)
        rows: list[list[str]] = []
        for output in series.parent.glob("*_ACCEL_*"):
            if not output.suffix:
                lines = output.read_text(encoding="utf-8").splitlines()
                rows += [line.split() for line in lines if line[:1].isdigit()]
            output.unlink()
        found = [Candidate(float(w[1]), int(w[4]), leading(w[7])) for w in rows]
        return [one for one in found if one.sigma > self.threshold]

    def fractions(self) -> list[float]:
        return [sum(flags) / len(flags) for flags in self.recovered.values()]


def leading(cell: str) -> float:
    return float(cell.split("(")[0])


def run_tool(command: list[str], folder: Path) -> str:
    done = subprocess.run(
        command, cwd=folder, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed: {done.stderr.strip()}")
    return done.stdout


def draw_pulsars(case: Case, snr: float, seed: int) -> list[str]:
    """fakepsr's options for pulsars that are too far apart to hide each other."""
    random = np.random.default_rng(seed)
    duration_s = case.samples * case.sample_time_s
    bins: list[float] = []
    while len(bins) < case.pulsars_per_series:
        r = duration_s / math.exp(random.uniform(*np.log(case.periods_s)))
        related = np.outer(bins, SIMPLE_RATIOS)
        if all(abs(r - other) > 30 for other in bins) and np.all(abs(related - r) > 3):
            bins.append(r)
    options = []
    for r in bins:
        accel = case.most_accel_m_s2 * random.uniform(-1, 1)
        jerk = case.most_jerk_m_s3 * random.uniform(0.5, 1) * random.choice([-1, 1])
        pulse = f"period={duration_s / r},snr={snr},duty={case.duty_cycle}"
        motion = f"phase={random.uniform()},accel={accel},jerk={jerk}"
        options += ["-pulsar", f"{pulse},{motion}"]
    return options


def simulate(
    tools: Path, case: Case, seed: int, pulsars: list[str], series: Path
) -> list[float]:
    """Writes the series, and returns the mean r of each pulsar."""
    shape = f"-nsamp {case.samples} -dt {case.sample_time_s} -seed {seed} -ncpus 1"
    command = [str(tools / "fakepsr"), *shape.split(), *pulsars, "-o", series.name]
    truth = run_tool(command, series.parent).splitlines()[1:]
    return [float(line.split()[5]) for line in truth]


def is_recovered(r: float, candidates: list[Candidate]) -> bool:
    """At 1, 2, 3 or 1/2 times its frequency, within 2 bins at the highest harmonic."""
    return any(
        abs(one.r - ratio * r) * one.harmonics < 2
        for one in candidates
        for ratio in (1, 2, 3, 1 / 2)
    )


def list_searches(case: Case, tools: Path, presto: Path | None) -> list[Search]:
    ours = [str(tools / "accelsearch"), "-ncpus", "1"]
    searches = [Search("Stretto", ours + case.options.split())]
    if presto:
        theirs = [str(presto / "accelsearch"), "-ncpus", "1"]
        searches.append(Search("PRESTO", theirs + case.options.split()))
    for label, options in case.alternatives.items():
        searches.append(Search(label, ours + options.split()))
    return searches


def set_thresholds(
    searches: list[Search], case: Case, tools: Path, runs: int, series: Path
) -> None:
    sigmas: list[list[float]] = [[] for _ in searches]
    for run in range(runs):
        simulate(tools, case, FIRST_NOISE_SEED + run, [], series)
        for search, found in zip(searches, sigmas):
            found += [one.sigma for one in search.run(series)]
    allowed = round(FALSE_ALARMS_PER_SEARCH * runs)
    for search, found in zip(searches, sigmas):
        if not 0 < allowed < len(found):
            sys.exit(f"{case.name}, {search.label}: too few noise runs for a threshold")
        found.sort(reverse=True)
        search.threshold = (found[allowed - 1] + found[allowed]) / 2


def count_recoveries(
    searches: list[Search], case: Case, tools: Path, pulsars: int, series: Path
) -> None:
    for step, snr in enumerate(case.snrs):
        for run in range(math.ceil(pulsars / case.pulsars_per_series)):
            seed = run * len(case.snrs) + step
            truth = simulate(tools, case, seed, draw_pulsars(case, snr, seed), series)
            for search in searches:
                found = search.run(series)
                flags = search.recovered.setdefault(snr, [])
                flags += [is_recovered(r, found) for r in truth]


def wilson_interval(flags: list[bool]) -> tuple[float, float]:
    """The binomial interval of one standard deviation."""
    hits, count = sum(flags), len(flags)
    half_width = math.sqrt(hits * (count - hits) / count + 0.25)
    return (
        (hits + 0.5 - half_width) / (count + 1),
        (hits + 0.5 + half_width) / (count + 1),
    )


def half_recovery_snr(search: Search) -> str:
    points = list(zip(search.recovered, search.fractions()))
    for (snr, low), (next_snr, high) in pairwise(points):
        if low < 0.5 <= high:
            return f"{snr + (next_snr - snr) * (0.5 - low) / (high - low):.2f}"
    return "out of range"


def print_rows(case: Case, searches: list[Search]) -> None:
    ours = searches[0]
    for search in searches:
        pairs = [
            pair
            for snr in case.snrs
            for pair in zip(search.recovered[snr], ours.recovered[snr])
        ]
        cells = [
            case.name,
            search.label,
            f"{search.threshold:.2f}",
            f"{case.snrs[0]:g} to {case.snrs[-1]:g}",
            " ".join(f"{100 * share:.0f}" for share in search.fractions()),
            half_recovery_snr(search),
            f"+{pairs.count((True, False))} -{pairs.count((False, True))}",
        ]
        print("| " + " | ".join(cells) + " |", flush=True)


def draw_panel(axes: Axes, case: Case, searches: list[Search]) -> None:
    for search in searches:
        colour, style = STYLES.get(search.label, OTHER_STYLE)
        shares = np.array(search.fractions())
        limits = np.array([wilson_interval(f) for f in search.recovered.values()])
        errors = abs(limits.T - shares)
        axes.errorbar(
            case.snrs, shares, errors, fmt=style, color=colour, lw=1, label=search.label
        )
    axes.set_title(f"{case.name}: {case.options}", fontsize=10)
    axes.set_ylim(-0.03, 1.03)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper left", frameon=False, fontsize=9)


def measure_sigmas(search: Search, truth: list[float], series: Path) -> str:
    """The mean sigma, with 0 for a pulsar that is lost, and the processor time."""
    before = os.times().children_user
    found = search.run(series)
    seconds = os.times().children_user - before
    sigmas = [
        max((one.sigma for one in found if is_recovered(r, [one])), default=0.0)
        for r in truth
    ]
    error = np.std(sigmas, ddof=1) / math.sqrt(len(sigmas))
    mean = f"{np.mean(sigmas):.1f} ± {error:.1f}"
    return f"{mean}; {sigmas.count(0.0)} lost; {seconds:.1f} s"


def compare_methods(tools: Path, series: Path) -> None:
    print(
        "| Greatest z | -zmax 200 | -zmax as needed | Resampling |\n" + "|---" * 4 + "|"
    )
    duration_s = NARROW.samples * NARROW.sample_time_s
    ours = [str(tools / "accelsearch"), "-ncpus", "1", *NARROW.options.split()]
    for drift in NARROW_DRIFTS:
        accel = drift / 16 * NARROW.periods_s[0] * SPEED_OF_LIGHT_M_S / duration_s**2
        case = replace(NARROW, most_accel_m_s2=accel)
        truth = simulate(tools, case, 0, draw_pulsars(case, case.snrs[0], 0), series)
        cells = [
            measure_sigmas(Search(options, ours + options.split()), truth, series)
            for options in (
                "-zmax 200",
                f"-zmax {min(drift, MOST_ZMAX)}",
                f"--method resample --accel-max {accel}",
            )
        ]
        print(f"| {drift} | " + " | ".join(cells) + " |", flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--bin", type=Path, default=ROOT / "build/bin", help="Stretto's executables")
    add("--presto", type=Path, help="PRESTO's executables, to run beside them")
    add("--pulsars", type=int, default=200, help="at each S/N [200]")
    add("--noise-runs", type=int, default=40, help="to set each threshold [40]")
    add("--plot", type=Path, default=Path("sensitivity.png"), help="[sensitivity.png]")
    add("--methods", action="store_true", help="compare them on fast, narrow pulsars")
    arguments = parser.parse_args()
    for folder in (arguments.bin, arguments.presto):
        if folder and not (folder / "accelsearch").is_file():
            parser.error(f"{folder} has no accelsearch")
    if arguments.pulsars < 1:
        parser.error("--pulsars must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    tools = arguments.bin.resolve()
    if arguments.methods:
        with tempfile.TemporaryDirectory() as folder:
            compare_methods(tools, Path(folder) / "series.dat")
        return
    presto = arguments.presto.resolve() if arguments.presto else None
    figure = plt.figure(figsize=(9, 6), layout="constrained")
    figure.supxlabel("Injected S/N", fontsize=10)
    figure.supylabel("Share recovered", fontsize=10)
    print(
        "| Pulsars | Search | Threshold | S/N | Recovered, % | S/N for half "
        "| Against Stretto |\n" + "|---" * 7 + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        series = Path(folder) / "series.dat"
        for panel, case in enumerate(CASES, 1):
            searches = list_searches(case, tools, presto)
            set_thresholds(searches, case, tools, arguments.noise_runs, series)
            count_recoveries(searches, case, tools, arguments.pulsars, series)
            print_rows(case, searches)
            draw_panel(figure.add_subplot(2, 2, panel), case, searches)
    figure.savefig(arguments.plot, dpi=100, metadata={"Software": None})


if __name__ == "__main__":
    main()

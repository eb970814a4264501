#!/usr/bin/env python3
"""Measures the S/N at which each search finds half of some simulated pulsars.

Every program gets the same series, and a threshold at which it gives the same number of
candidates in noise. Prints a table for each experiment, and draws them. Needs matplotlib.
"""

import argparse
import math
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import injection
import matplotlib.pyplot as plt
import numpy as np
from injection import SPEED_OF_LIGHT_M_S, Pulsar, Random, Sampling, log_uniform
from matplotlib.axes import Axes

ROOT = Path(__file__).resolve().parent.parent
FALSE_ALARMS_PER_SEARCH = 0.5
COLOURS = {"Stretto": "#0b6e99", "PRESTO": "#b5541c", "riptide": "#3d7a35"}

SURVEY = Sampling(2**23, 64e-6)
SHORT = Sampling(2**19, 1e-3)
WHITE = Sampling(2**20, 256e-6)
RED = Sampling(2**20, 256e-6, knee_hz=1.0)
DUTIES = (0.5, 0.15, 0.08, 0.04, 0.02)
SLOW_DUTIES = (0.08, 0.015, 0.003)
SLOW_PERIODS_S = ((0.2, 1.0), (1.0, 6.0), (6.0, 30.0))


def accelerated(rng: Random) -> Pulsar:
    """The eighth harmonic drifts by up to 190 bins."""
    duty, period_s = float(rng.choice(DUTIES)), log_uniform(rng, 0.008, 0.08)
    most = 190 / 8 * period_s * SPEED_OF_LIGHT_M_S / SURVEY.duration_s**2
    snr = log_uniform(rng, 5.5, 10.5) * max(1.0, 0.06 / duty) ** 0.35
    return Pulsar(period_s, duty, snr, rng.uniform(-most, most), group=f"{duty:.0%}")


def jerked(rng: Random) -> Pulsar:
    motion = rng.uniform(-50, 50), rng.uniform(0.8, 1.6) * rng.choice([-1, 1])
    return Pulsar(log_uniform(rng, 0.02, 0.03), 0.1, log_uniform(rng, 5, 11), *motion)


def resampled(rng: Random) -> Pulsar:
    period_s, snr = log_uniform(rng, 0.02, 0.05), log_uniform(rng, 5, 11)
    return Pulsar(period_s, 0.06, snr, rng.uniform(-250, 250))


def slow(highest_snr: float, rng: Random) -> Pulsar:
    duty = float(rng.choice(SLOW_DUTIES))
    low_s, high_s = SLOW_PERIODS_S[rng.integers(len(SLOW_PERIODS_S))]
    period_s = log_uniform(rng, low_s, high_s)
    # Red noise hides a pulse in proportion to its width in seconds.
    top = min(highest_snr, 14 * math.hypot(1, 6 * duty * period_s))
    group = f"{duty:.1%}, {low_s:g} to {high_s:g} s"
    return Pulsar(period_s, duty, log_uniform(rng, 4.5, top), group=group)


def from_population(rng: Random) -> Pulsar:
    """One in six is recycled. The number above an S/N falls as 1 / (S/N), from 6."""
    is_recycled = rng.random() < 1 / 6
    period_s = 10 ** (rng.normal(-2.3, 0.25) if is_recycled else rng.normal(-0.2, 0.35))
    duty = 0.022 * period_s**-0.3 * 10 ** rng.normal(0, 0.25)
    return Pulsar(period_s, min(duty, 0.4), 6 / rng.uniform(0.2, 1))


@dataclass(frozen=True)
class Experiment:
    sampling: Sampling
    draw: Callable[[Random], Pulsar]
    per_series: int
    series: int
    options: str  # Those of accelsearch.
    stretto: str = "accel"  # Its searches, as psrsearch names them.


SLOW = "-zmax 0 -numharm 16"
EXPERIMENTS = {
    "accelerated": Experiment(SURVEY, accelerated, 80, 20, "-zmax 200 -numharm 8"),
    "jerked": Experiment(SHORT, jerked, 40, 10, "-zmax 10 -wmax 160 -numharm 4"),
    "resampled": Experiment(
        SHORT, resampled, 40, 10, "--method resample --accel-max 250"
    ),
    "white": Experiment(WHITE, partial(slow, 14), 10, 70, SLOW, "slow"),
    "red": Experiment(RED, partial(slow, 60), 6, 90, SLOW, "slow"),
    "population": Experiment(RED, from_population, 10, 50, SLOW, "accel,slow"),
}

Program = Callable[[Path], list[injection.Candidate]]


@dataclass(frozen=True)
class Outcome:
    pulsar: Pulsar
    found_by: set[str]


def list_programs(
    experiment: Experiment, options: argparse.Namespace
) -> dict[str, Program]:
    words = experiment.options.split()
    plain = [str(options.bin / "accelsearch"), *words]
    ours = {"accel": [*plain, "--coherent"], "slow": [str(options.bin / "ffasearch")]}
    commands = {
        "Stretto": [ours[name] for name in experiment.stretto.split(",")],
        "Sums of powers": [plain],
    }
    if options.presto and "--method" not in words:
        commands["PRESTO"] = [[str(options.presto / "accelsearch"), "-inmem", *words]]
    programs: dict[str, Program] = {
        name: partial(injection.run_commands, own) for name, own in commands.items()
    }
    if options.riptide and "slow" in experiment.stretto:
        programs["riptide"] = injection.run_riptide
    return programs


def search_series(
    name: str, options: argparse.Namespace, number: int
) -> tuple[list[Pulsar], dict[str, list[float]]]:
    """Returns each pulsar's score. A negative number is noise, which gives all the scores."""
    experiment = EXPERIMENTS[name]
    rng = np.random.default_rng([abs(number), int(number < 0), *name.encode()])
    count = experiment.per_series if number >= 0 else 0
    duration_s = experiment.sampling.duration_s
    pulsars = injection.draw_apart(experiment.draw, rng, count, duration_s)
    scores = {}
    with tempfile.TemporaryDirectory() as folder:
        series = Path(folder) / "series.dat"
        truth = injection.simulate(
            options.bin, experiment.sampling, pulsars, rng, series
        )
        for label, program in list_programs(experiment, options).items():
            found = program(series)
            scores[label] = (
                [injection.best_score(r, found) for r in truth]
                if pulsars
                else [one.score for one in found]
            )
    return pulsars, scores


def run_experiment(name: str, options: argparse.Namespace) -> list[Outcome]:
    count = math.ceil(options.effort * EXPERIMENTS[name].series)
    with ProcessPoolExecutor(options.jobs) as pool:
        numbers = range(-options.noise_runs, count)
        results = list(pool.map(partial(search_series, name, options), numbers))
    noise, signals = results[: options.noise_runs], results[options.noise_runs :]
    allowed = round(FALSE_ALARMS_PER_SEARCH * options.noise_runs)
    thresholds = {}
    for label in noise[0][1]:
        ranked = sorted((x for _, scores in noise for x in scores[label]), reverse=True)
        thresholds[label] = ranked[allowed] if allowed < len(ranked) else 0.0
    print(f"\n{name}; thresholds:", {k: round(v, 2) for k, v in thresholds.items()})
    return [
        Outcome(
            pulsar, {label for label in scores if scores[label][i] > thresholds[label]}
        )
        for pulsars, scores in signals
        for i, pulsar in enumerate(pulsars)
    ]


def half_recovery(outcomes: list[Outcome], label: str) -> tuple[float, float]:
    """The S/N and its error, from a logistic curve in log S/N. NaN if beyond those tried."""
    logs = np.log([one.pulsar.snr for one in outcomes])
    signs = np.array([1 if label in one.found_by else -1 for one in outcomes])
    middles = np.linspace(logs.min(), logs.max(), 300)
    widths = np.geomspace(0.05, 0.4, 12)
    offsets = signs * (logs - middles[:, None, None]) / widths[:, None]
    log_likelihood = -np.logaddexp(0, -offsets).sum(axis=2)
    weights = np.exp(log_likelihood - log_likelihood.max()).sum(axis=1)
    if weights[-1] > 0.3 * weights.max():
        return math.nan, math.nan
    mean = np.average(middles, weights=weights)
    error = math.sqrt(np.average((middles - mean) ** 2, weights=weights))
    return math.exp(mean), math.exp(mean) * error


def groups_of(outcomes: list[Outcome]) -> dict[str, list[Outcome]]:
    groups: dict[str, list[Outcome]] = {}
    for one in sorted(outcomes, key=lambda o: (-o.pulsar.duty, o.pulsar.period_s)):
        groups.setdefault(one.pulsar.group, []).append(one)
    return groups


def print_table(outcomes: list[Outcome], labels: list[str]) -> None:
    print(
        f"| Pulsars | Number | {' | '.join(labels)} |\n|---|---{'|---' * len(labels)}|"
    )
    for name, group in groups_of(outcomes).items():
        cells = []
        for label in labels:
            snr, error = half_recovery(group, label)
            share = np.mean([label in one.found_by for one in group])
            half = "too high" if math.isnan(snr) else f"{snr:.2f} ± {error:.2f}"
            cells.append(f"{half} ({share:.0%} found)")
        print(f"| {name or 'All'} | {len(group)} | {' | '.join(cells)} |", flush=True)


def draw_panel(
    axes: Axes, name: str, outcomes: list[Outcome], labels: list[str]
) -> None:
    """Against duty cycle for the accelerated pulsars, and otherwise against period."""
    is_fast = name == "accelerated"
    lines: dict[float, list[list[Outcome]]] = {}
    for group in groups_of(outcomes).values():
        lines.setdefault(0 if is_fast else group[0].pulsar.duty, []).append(group)
    for (duty, groups), style in zip(lines.items(), ("o-", "s--", "^:")):
        xs = [
            np.median(
                [100 * o.pulsar.duty if is_fast else o.pulsar.period_s for o in group]
            )
            for group in groups
        ]
        for label in (one for one in labels if one in COLOURS):
            snrs, errors = zip(*(half_recovery(group, label) for group in groups))
            axes.errorbar(
                xs, snrs, errors, fmt=style, color=COLOURS[label], lw=1.2, ms=4
            )
        if not is_fast:
            axes.plot([], [], style, color="0.4", ms=4, label=f"{duty:.1%} duty cycle")
    for label in (one for one in labels if one in COLOURS):
        axes.plot([], [], color=COLOURS[label], label=label)
    axes.loglog()
    axes.minorticks_off()
    ticks = (2, 4, 8, 15, 50) if is_fast else (0.5, 2, 10)
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set_yticks((6, 8, 10, 14, 20, 30), ("6", "8", "10", "14", "20", "30"))
    axes.set_xlabel("Duty cycle (%)" if is_fast else "Period (s)")
    axes.set_title("Accelerated" if is_fast else f"Slow, in {name} noise", fontsize=11)
    axes.spines[["top", "right"]].set_visible(False)
    if name == "white":
        axes.legend(frameon=False, fontsize=8, ncols=2, loc="upper left")


def compare_methods(tools: Path, series: Path) -> None:
    """The mean sigma of fast, narrow pulsars, with 0 for one that is lost."""
    # In a shorter observation, these drifts would need speeds at which resampling fails.
    sampling = Sampling(2**20, 64e-6)
    print(
        "| Greatest z | -zmax 200 | -zmax as needed | Resampling |\n" + "|---" * 4 + "|"
    )
    for drift in (200, 600, 2400):
        most = drift / 16 * 0.004 * SPEED_OF_LIGHT_M_S / sampling.duration_s**2

        def draw(rng: Random, most: float = most) -> Pulsar:
            return Pulsar(
                log_uniform(rng, 0.004, 0.005), 0.04, 15, rng.uniform(-most, most)
            )

        rng = np.random.default_rng(0)
        pulsars = injection.draw_apart(draw, rng, 40, sampling.duration_s)
        truth = injection.simulate(tools, sampling, pulsars, rng, series)
        cells = []
        for words in (
            "-zmax 200",
            f"-zmax {min(drift, 1200)}",
            f"--method resample --accel-max {most}",
        ):
            command = [str(tools / "accelsearch"), "-numharm", "16", *words.split()]
            found = injection.run_commands([command], series)
            sigmas = [injection.best_score(r, found) for r in truth]
            error = np.std(sigmas, ddof=1) / math.sqrt(len(sigmas))
            cells.append(
                f"{np.mean(sigmas):.1f} ± {error:.1f}; {sigmas.count(0.0)} missed"
            )
        print(f"| {drift} | " + " | ".join(cells) + " |", flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--bin", type=Path, default=ROOT / "build/bin", help="Stretto's executables")
    add("--presto", type=Path, help="PRESTO's executables, to run beside them")
    add("--riptide", action="store_true", help="run the installed riptide too")
    add("--only", nargs="+", choices=EXPERIMENTS, default=list(EXPERIMENTS))
    add("--effort", type=float, default=1.0, help="multiplies the pulsars [1]")
    add("--noise-runs", type=int, default=20, help="to set each threshold [20]")
    add("--jobs", type=int, help="series at once [the processors]")
    add("--plot", type=Path, default=Path("sensitivity.png"), help="[sensitivity.png]")
    add(
        "--methods",
        action="store_true",
        help="compare the two acceleration searches instead",
    )
    options = parser.parse_args()
    for folder in (options.bin, options.presto):
        if folder and not (folder / "accelsearch").is_file():
            parser.error(f"{folder} has no accelsearch")
    if options.effort <= 0 or options.noise_runs < 2:
        parser.error("--effort must be positive, and --noise-runs at least 2")
    options.bin = options.bin.resolve()
    options.presto = options.presto and options.presto.resolve()
    return options


def main() -> None:
    options = parse_arguments()
    if options.methods:
        with tempfile.TemporaryDirectory() as folder:
            compare_methods(options.bin, Path(folder) / "series.dat")
        return
    figure = plt.figure(figsize=(10, 3.6), layout="constrained")
    panels = dict(
        zip(("accelerated", "white", "red"), figure.subplots(1, 3, sharey=True))
    )
    panels["accelerated"].set_ylabel("S/N at which half are found")
    for name in options.only:
        outcomes = run_experiment(name, options)
        labels = list(list_programs(EXPERIMENTS[name], options))
        print_table(outcomes, labels)
        if name in panels:
            draw_panel(panels[name], name, outcomes, labels)
    figure.savefig(options.plot, dpi=100, metadata={"Software": None})


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Checks that psrsearch lists each pulsar once, at its period and DM, in dirty data.

Each beam has two random pulsars, a bandpass, a drifting baseline and about four kinds of
interference. Further beams are clean, and show how much S/N full cleaning costs. Prints each
fault and a table, and fails if a requirement of docs/science.md is missed.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import dirty_sky as sky
import numpy as np

ROOT = Path(__file__).resolve().parent.parent
PULSARS_PER_BEAM = 2
SEARCH = "-nobary -hidm 330 -zmax 10"

Row = dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    pulsar: sky.Pulsar
    is_detected: bool
    fault: str = ""
    dm_errors: float = 0.0  # How far its listed DM is from the truth.


@dataclass(frozen=True)
class Beam:
    outcomes: list[Outcome]
    false_rows: int


def run(options: argparse.Namespace, folder: Path, line: str) -> None:
    tool, *words = line.split()
    command = [options.tools / tool, "--quiet", "-ncpus", "1", *words]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def noise(rng: sky.Random) -> sky.Floats:
    return rng.standard_normal((sky.CHANNELS, sky.SAMPLES), dtype=np.float32)


def is_at(row: Row, freq_hz: float, bins: float) -> bool:
    return bool(abs(row["frequency_hz"] - freq_hz) < bins / sky.DURATION_S)


def is_related(row: Row, pulsar: sky.Pulsar) -> bool:
    """Whether a row is at the pulsar's frequency, or at a simple ratio and near its DM."""
    if is_at(row, 1 / pulsar.period_s, 0.5):
        return True
    smear_turns = abs(row["dm"] - pulsar.dm) * sky.DELAYS_S[-1] * row["frequency_hz"]
    ratio = row["frequency_hz"] * pulsar.period_s
    return smear_turns < 0.2 and any(
        0 < round(ratio * parts) <= 32
        and is_at(row, round(ratio * parts) / parts / pulsar.period_s, 0.1)
        for parts in range(1, 5)
    )


def without_others(
    rows: list[Row], own: sky.Pulsar, pulsars: list[sky.Pulsar]
) -> list[Row]:
    """Leaves out the rows at another pulsar's own frequency, whatever its ratio to this one."""
    others = [1 / one.period_s for one in pulsars if one is not own]
    return [row for row in rows if not any(is_at(row, hz, 0.1) for hz in others)]


def judge(pulsar: sky.Pulsar, listed: list[Row], rejected: list[Row]) -> Outcome:
    rows = [row for row in listed if is_related(row, pulsar)]
    if not rows:
        # The other pulsar's many harmonics match a further ratio by chance.
        near = [
            row
            for row in rejected
            if any(is_at(row, ratio / pulsar.period_s, 0.1) for ratio in (0.5, 1, 2, 3))
        ]
        reasons = [row["reason"] for row in near if is_related(row, pulsar)]
        # Only the drifting baseline can hide a bright pulsar from the search.
        is_detected = bool(reasons) or (pulsar.snr >= 30 and pulsar.period_s < 0.3)
        return Outcome(pulsar, is_detected, f"not listed {reasons[:1]}")
    if len(rows) > 1:
        return Outcome(pulsar, True, f"{len(rows)} rows")
    if not is_at(rows[0], 1 / pulsar.period_s, 0.5):
        ratio = rows[0]["period_s"] / pulsar.period_s
        return Outcome(pulsar, True, f"period times {ratio:.3f}")
    errors = (rows[0]["dm"] - pulsar.dm) / (rows[0]["evidence"]["dm_error"] or np.inf)
    fault = f"DM {errors:+.1f} errors off" if abs(errors) > 3 else ""
    return Outcome(pulsar, True, fault, errors)


def search_dirty_beam(options: argparse.Namespace, folder: Path, number: int) -> Beam:
    rng = np.random.default_rng([options.seed, number])
    data = noise(rng)
    pulsars = [sky.random_pulsar(rng) for _ in range(PULSARS_PER_BEAM)]
    for pulsar in pulsars:
        sky.add_pulsar(rng, data, pulsar)
    kinds = [add for add in sky.INTERFERENCE if rng.random() < 0.5]
    for add in [sky.add_drift, *kinds]:
        add(rng, data)
    sky.write_filterbank(folder / "beam.fil", data, sky.random_bandpass(rng))
    run(options, folder, f"psrsearch {SEARCH} -o out beam.fil")

    lists = json.loads((folder / "out" / "candidates.json").read_text())
    listed = lists["candidates"]
    outcomes = [
        judge(
            pulsar,
            without_others(listed, pulsar, pulsars),
            without_others(lists["rejected"], pulsar, pulsars),
        )
        for pulsar in pulsars
    ]
    false = [row for row in listed if not any(is_related(row, one) for one in pulsars)]
    faults = [f"{o.fault}: {o.pulsar}" for o in outcomes if o.is_detected and o.fault]
    if false:
        where = [f"{row['frequency_hz']:.3f} Hz at DM {row['dm']:.1f}" for row in false]
        faults.append(f"{len(false)} false: {', '.join(where[:4])}")
    for fault in faults:
        print(f"beam {number}: {fault}", flush=True)
    return Beam(outcomes, len(false))


def measure_loss(options: argparse.Namespace, folder: Path, number: int) -> float:
    """The share of a pulsar's S/N in clean data that is lost to full cleaning."""
    rng = np.random.default_rng([options.seed, number, 1])
    data = noise(rng)
    drawn = sky.random_pulsar(rng)
    pulsar = sky.Pulsar(
        drawn.period_s, drawn.dm, sky.log_uniform(rng, 30, 300), drawn.duty
    )
    signal = np.zeros_like(data)
    sky.add_pulsar(rng, signal, pulsar)
    sky.write_filterbank(folder / "clean.fil", data + signal, np.ones(sky.CHANNELS))
    shifts = np.rint(pulsar.dm * sky.DELAYS_S / sky.SAMPLE_S).astype(int)
    length = sky.SAMPLES - shifts[-1]
    pulses = sum(row[shift : shift + length] for row, shift in zip(signal, shifts))
    pulses = np.asarray(pulses) - np.mean(pulses)

    def snr(mode: str) -> float:
        dms = f"-nobary -lodm {pulsar.dm} -numdms 1"
        run(options, folder, f"dedisp --clean {mode} {dms} -o {mode} clean.fil")
        series = np.fromfile(next(folder.glob(f"{mode}_DM*.dat")), np.float32)[:length]
        height = series.astype(float) @ pulses / (pulses @ pulses)
        return float(height / np.std(series - height * pulses))

    return 1.0 - snr("full") / snr("none")


def in_folder(
    work: Callable[[argparse.Namespace, Path, int], Any],
    options: argparse.Namespace,
    number: int,
) -> Any:
    if options.keep:
        folder = options.keep / f"{work.__name__}_{number}"
        folder.mkdir(parents=True)
        return work(options, folder, number)
    with tempfile.TemporaryDirectory() as scratch:
        return work(options, Path(scratch), number)


GROUPS: dict[str, Callable[[sky.Pulsar], bool]] = {
    "All": lambda pulsar: True,
    "S/N 12 to 30": lambda pulsar: pulsar.snr < 30,
    "S/N 30 to 300": lambda pulsar: 30 <= pulsar.snr < 300,
    "S/N 300 to 3000": lambda pulsar: pulsar.snr >= 300,
    "Period under 20 ms": lambda pulsar: pulsar.period_s < 0.02,
    "Period over 0.5 s": lambda pulsar: pulsar.period_s > 0.5,
    "DM under 10": lambda pulsar: pulsar.dm < 10,
    "With an interpulse": lambda pulsar: pulsar.interpulse > 0,
    "Scattered": lambda pulsar: pulsar.scattering > 0,
    "Scintillating": lambda pulsar: pulsar.scintles > 0,
    "Nulling": lambda pulsar: pulsar.nulling > 0,
}


def report(beams: list[Beam], losses: list[float]) -> bool:
    """Returns whether the requirements are met."""
    outcomes = [outcome for beam in beams for outcome in beam.outcomes]
    print(
        "| Pulsars | Simulated | Detected | One row, true period, DM within 3 errors |"
    )
    print("|---|---|---|---|")
    for name, is_member in GROUPS.items():
        group = [outcome for outcome in outcomes if is_member(outcome.pulsar)]
        detected = [outcome for outcome in group if outcome.is_detected]
        right = sum(not outcome.fault for outcome in detected)
        share = right / max(len(detected), 1)
        print(f"| {name} | {len(group)} | {len(detected)} | {right} ({share:.1%}) |")
    false = [beam.false_rows for beam in beams]
    errors = np.array([one.dm_errors for one in outcomes if one.dm_errors != 0])
    print(f"DMs are off by {np.sqrt(np.mean(errors**2)):.2f} errors, root mean square.")
    print(
        f"False rows: {np.mean(false):.2f} a beam; beams with 0, 1, ...: {np.bincount(false)}"
    )
    print(
        f"S/N lost in clean data: {np.mean(losses):.2%} on average, {max(losses):.2%} at most"
    )
    is_right = [not outcome.fault for outcome in outcomes if outcome.is_detected]
    return bool(
        np.mean(is_right) >= 0.98 and np.mean(false) <= 1 and max(losses) <= 0.02
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tools", type=Path, default=ROOT / "build" / "bin")
    parser.add_argument("--beams", type=int, default=120)
    parser.add_argument("--only", type=int, nargs="+", help="search just these beams")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, help="beams at once [the processors]")
    parser.add_argument("--keep", type=Path, help="leave the files in this new folder")
    options = parser.parse_args()
    options.tools = options.tools.resolve()
    numbers = options.only or range(options.beams)
    with ProcessPoolExecutor(options.jobs) as pool:
        beams = list(pool.map(partial(in_folder, search_dirty_beam, options), numbers))
        losses = list(pool.map(partial(in_folder, measure_loss, options), numbers[::4]))
    return 0 if report(beams, losses) else 1


if __name__ == "__main__":
    sys.exit(main())

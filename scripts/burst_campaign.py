#!/usr/bin/env python3
"""Measures the share of a burst's S/N that psrsearch recovers, and counts its false candidates.

The data are simulated here, as floats, so that no burst saturates them.
"""

import argparse
import json
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from dirty_sky import Floats, sigproc_header
from injection import run_tool

ROOT = Path(__file__).resolve().parent.parent
CHANNELS = 32
SAMPLES = 2**19
SAMPLE_S = 50e-6
CHANNEL_MHZ = 300.0 / CHANNELS
FREQS_MHZ = 1550.0 - CHANNEL_MHZ * (np.arange(CHANNELS) + 0.5)
DELAYS_S = (FREQS_MHZ**-2.0 - FREQS_MHZ[0] ** -2.0) / 2.41e-4  # For a DM of 1.
TRIAL_DMS = 100
WIDTHS_S = (1e-4, 1e-3, 1e-2, 0.1, 1.0)
SNRS = (8, 30, 100, 1000, 10000)
NOISE_COUNTS = (0.1, 1.0, 10.0)


def search(tools: Path, data: Floats, dm_step: float) -> list[dict[str, Any]]:
    """The candidates that are not interference."""
    header = sigproc_header(FREQS_MHZ, SAMPLE_S, 32)
    options = f"--searches pulses -dmstep {dm_step} -numdms {TRIAL_DMS} -ncpus 1"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "x.fil").write_bytes(header + data.T.tobytes())
        command = [str(tools / "psrsearch"), "x.fil", "-o", "x", "-nobary"]
        run_tool(command + options.split(), folder)
        listed = json.loads((folder / "x/pulses.json").read_bytes())["candidates"]
    return [one for one in listed if not one["interference"]]


def recover(tools: Path, width_s: float, snr: int, seed: int) -> tuple[float, int]:
    """The share of the S/N of a Gaussian burst, and the number of other bursts listed."""
    rng = np.random.default_rng([seed, snr, round(width_s / SAMPLE_S)])
    data = rng.standard_normal((CHANNELS, SAMPLES), np.float32)
    dm_step = min(10.0, 1000.0 * width_s)  # A step sweeps the band by under a width.
    dm = dm_step * rng.uniform(0.4, 0.9) * TRIAL_DMS
    time_s = rng.uniform(0.3, 0.7) * SAMPLES * SAMPLE_S
    reach = round(3 * width_s / SAMPLE_S)
    for channel, arrival_s in enumerate(time_s + dm * DELAYS_S):
        middle = round(arrival_s / SAMPLE_S)
        on = np.arange(middle - reach, middle + reach + 1)
        shape = 0.5 ** (2 * ((on + 0.5) * SAMPLE_S - arrival_s) / width_s) ** 2
        data[channel, on] += snr * shape / np.sqrt(CHANNELS * np.sum(shape**2))
    listed = search(tools, data, dm_step)
    own = [one for one in listed if abs(one["time_s"] - time_s) < 2 * width_s]
    best = max(own, key=lambda one: one["snr"], default=None)
    others = sum(one is not best and one["expected_noise"] < 0.01 for one in listed)
    return (best["snr"] / snr if best else 0.0), others


def count_in_noise(tools: Path, seed: int) -> list[int]:
    rng = np.random.default_rng(seed)
    data = rng.standard_normal((CHANNELS, SAMPLES), np.float32)
    listed = search(tools, data, (0.06, 0.2, 2.0)[seed % 3])
    return [sum(one["expected_noise"] <= x for one in listed) for x in NOISE_COUNTS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--bin", type=Path, default=ROOT / "build/bin", help="Stretto's executables")
    add("--repeats", type=int, default=4, help="bursts of each width and S/N [4]")
    add("--noise-runs", type=int, default=90, help="[90]")
    options = parser.parse_args()
    tools = options.bin.resolve()
    print(f"| Width | {' | '.join(f'S/N {snr}' for snr in SNRS)} |")
    print("|---" * (1 + len(SNRS)) + "|")
    others = 0
    with ProcessPoolExecutor() as pool:
        for width_s in WIDTHS_S if options.repeats > 0 else ():
            snrs, seeds = zip(*product(SNRS, range(options.repeats)))
            found = list(pool.map(partial(recover, tools, width_s), snrs, seeds))
            shares = np.reshape([share for share, _ in found], (len(SNRS), -1))
            others += sum(count for _, count in found)
            cells = [f"{row.mean():.2f} ({row.min():.2f})" for row in shares]
            print(f"| {1000 * width_s:g} ms | {' | '.join(cells)} |", flush=True)
        print(f"\nThe mean share, and the lowest. Other bursts listed: {others}\n")
        runs = list(pool.map(partial(count_in_noise, tools), range(options.noise_runs)))
    for i, limit in enumerate(NOISE_COUNTS):
        counted, predicted = sum(run[i] for run in runs), limit * len(runs)
        print(f"expected_noise <= {limit:g}: counted {counted} of {predicted:g}")


if __name__ == "__main__":
    main()

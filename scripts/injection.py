"""Simulates time series with fakepsr, and runs search programs on them."""

import importlib
import subprocess
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

Random = np.random.Generator
SPEED_OF_LIGHT_M_S = 299792458.0

# A search drops a candidate that is near one of these multiples of a stronger one.
SIMPLE_RATIOS = np.array(
    [(a / b) ** sign for a in range(1, 6) for b in range(1, 17) for sign in (1, -1)]
)


@dataclass(frozen=True)
class Sampling:
    samples: int
    sample_time_s: float
    knee_hz: float = 0.0  # Below it, red noise of slope -2 exceeds the white.

    @property
    def duration_s(self) -> float:
        return self.samples * self.sample_time_s


@dataclass(frozen=True)
class Pulsar:
    period_s: float
    duty: float
    snr: float
    accel_m_s2: float = 0.0
    jerk_m_s3: float = 0.0
    group: str = ""


@dataclass(frozen=True)
class Candidate:
    score: float
    r: float
    tolerance: float  # In bins.


def log_uniform(rng: Random, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def run_tool(command: list[str], folder: Path) -> str:
    done = subprocess.run(
        command, cwd=folder, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed: {done.stderr.strip()}")
    return done.stdout


def draw_apart(
    draw: Callable[[Random], Pulsar], rng: Random, count: int, duration_s: float
) -> list[Pulsar]:
    """Pulsars that are too far apart in frequency to hide each other."""
    pulsars: list[Pulsar] = []
    while len(pulsars) < count:
        pulsar = draw(rng)
        r = duration_s / pulsar.period_s
        others = np.array([duration_s / one.period_s for one in pulsars])
        is_clear = np.all(abs(others - r) > min(30, 0.1 * r)) and np.all(
            abs(np.outer(others, SIMPLE_RATIOS) - r) > min(3, 0.001 * r)
        )
        pulsars += [pulsar] if is_clear else []
    return pulsars


def simulate(
    tools: Path, sampling: Sampling, pulsars: list[Pulsar], rng: Random, series: Path
) -> list[float]:
    """Writes the series, and returns the mean r of each pulsar."""
    words = f"-nsamp {sampling.samples} -dt {sampling.sample_time_s} -ncpus 1".split()
    words += ["-seed", str(rng.integers(2**31)), "-o", series.name]
    for one in pulsars:
        pulse = f"period={one.period_s},snr={one.snr},duty={one.duty}"
        motion = f"phase={rng.random()},accel={one.accel_m_s2},jerk={one.jerk_m_s3}"
        words += ["-pulsar", f"{pulse},{motion}"]
    truth = run_tool([str(tools / "fakepsr"), *words], series.parent).splitlines()[1:]
    if sampling.knee_hz > 0:
        # It is cut from a longer series, so that its ends do not join.
        samples = np.fromfile(series, np.float32)
        hz = np.fft.rfftfreq(2 * samples.size, sampling.sample_time_s)
        hz[0] = np.inf
        white = np.fft.rfft(rng.standard_normal(2 * samples.size)) * samples.std()
        samples += np.fft.irfft(white * sampling.knee_hz / hz)[: samples.size]
        samples.tofile(series)
    return [float(line.split()[5]) for line in truth]


def read_table(series: Path) -> list[Candidate]:
    """Reads and removes a search's files. Stretto and PRESTO write the same text."""
    rows: list[list[str]] = []
    for output in series.parent.glob(f"{series.stem}_*"):
        if not output.suffix:
            lines = output.read_text(encoding="utf-8").splitlines()
            rows += [line.split() for line in lines if line[:1].isdigit()]
        output.unlink()
    return [
        Candidate(float(w[1]), float(w[7].split("(")[0]), max(0.25, 2 / int(w[4])))
        for w in rows
    ]


def run_commands(commands: list[list[str]], series: Path) -> list[Candidate]:
    """The candidates of some searches together, scored by their sigmas."""
    found: list[Candidate] = []
    for command in commands:
        run_tool([*command, "-ncpus", "1", "-sigma", "1.5", series.name], series.parent)
        found += read_table(series)
    return found


def run_riptide(series: Path) -> list[Candidate]:
    """With the periods, bins and detrending of its example pipeline."""
    riptide = importlib.import_module("riptide")
    warnings.simplefilter("ignore")
    data = riptide.TimeSeries.from_presto_inf(str(series.with_suffix(".inf")))
    data = data.deredden(5.0).normalise()
    peaks = []
    for low_s, high_s, bins in ((0.2, 0.5, 240), (0.5, 2, 480), (2, 120, 960)):
        _, periodogram = riptide.ffa_search(
            data,
            period_min=low_s,
            period_max=min(high_s, data.length / 8),
            bins_min=bins,
            bins_max=bins * 13 // 12,
            deredden=False,
            already_normalised=True,
        )
        peaks += riptide.find_peaks(periodogram, smin=5.5)[0]
    found: list[Candidate] = []
    for peak in sorted(peaks, key=lambda peak: -peak.snr):
        r = peak.freq * data.length
        if all(abs(r - other.r) > 0.2 for other in found):
            found.append(Candidate(peak.snr, r, 0.25))
    return found


def best_score(r: float, candidates: list[Candidate]) -> float:
    """Among those at 1, 2, 3 or 1/2 times a frequency; or 0."""
    return max(
        (
            one.score
            for one in candidates
            if any(abs(one.r - ratio * r) < one.tolerance for ratio in (1, 2, 3, 0.5))
        ),
        default=0.0,
    )

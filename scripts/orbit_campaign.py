#!/usr/bin/env python3
"""Measures the S/N that each search keeps of a pulsar in a short orbit, and what banks cover.

The orbits and the data are simulated here, and share no code with Stretto.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np
from dirty_sky import Floats, sigproc_header
from injection import Random, run_tool

ROOT = Path(__file__).resolve().parent.parent
SOLAR_MASS_S = 4.92549e-6
PULSAR_MSUN = 1.2

# The map of S/N.
SAMPLES = 2**18
SAMPLE_S = 1e-3
DURATION_S = SAMPLES * SAMPLE_S
FREQS_MHZ = np.array([1400.0, 1399.0])
ORBITS_PER_DURATION = (1, 2, 3, 5, 10, 20)
SPINS_HZ = np.array([49.7, 47.3, 43.1, 41.3])
COMPANION_MSUN = 0.5
SNR = 30.0
DUTY = 0.1

# The coverage: the shortest orbit in observations, the companion, and the spin period.
BANK_DURATION_S = 537.0
BANKS = ((5, 1.6, 0.01), (3, 1.6, 0.02), (3, 1.6, 0.01), (1, 0.2, 0.05))
MISMATCH = 0.2
SIGNALS = 4000


def widest_radius_s(companion_msun: float, rate_rad_s: Floats) -> Floats:
    total_msun = PULSAR_MSUN + companion_msun
    return companion_msun * np.cbrt(SOLAR_MASS_S / (total_msun * rate_rad_s) ** 2)


def simulate(rng: Random, orbit_s: float) -> Floats:
    """[sample][channel]: pulsars at DM 0, whose orbits are seen at 60 degrees."""
    data = rng.standard_normal((SAMPLES, len(FREQS_MHZ)))
    times_s = SAMPLE_S * np.arange(SAMPLES)
    rate_rad_s = np.array(2 * np.pi / orbit_s)
    radius_s = np.sin(np.pi / 3) * widest_radius_s(COMPANION_MSUN, rate_rad_s)
    for spin_hz in SPINS_HZ:
        phase_rad = rng.uniform(0, 2 * np.pi)
        left_s = times_s
        for _ in range(3):
            left_s = times_s - radius_s * np.sin(rate_rad_s * left_s + phase_rad)
        turns = (spin_hz * left_s + rng.random()) % 1.0 - 0.5
        pulse = np.exp(-4 * np.log(2) * (turns / DUTY) ** 2)
        pulse -= pulse.mean()
        data += pulse[:, None] * SNR / np.sqrt(len(FREQS_MHZ) * pulse @ pulse)
    return data


def searches(orbit_s: float) -> dict[str, str]:
    bank = f"shortest={orbit_s},companion={COMPANION_MSUN}"
    return {
        "Acceleration": "-zmax 200",
        "Jerk": "-zmax 200 -wmax 600",
        "Segments": "-zmax 200 --segments 1,2,4,8",
        "Orbits": f"-zmax 0 --orbits {bank},spin=0.02",
        "Finer orbits": f"-zmax 0 --orbits {bank},spin=0.01",
    }


def search(tools: Path, folder: Path, options: str) -> tuple[list[float], float]:
    """The share of each pulsar's S/N that its row has, or 0, and the seconds taken."""
    common = "-numdms 1 -dmstep 1 -nobary --clean none --searches accel -ncpus 1"
    common += " --fold 0 --min-num-dms 1 --low-dm-cutoff 0"
    with tempfile.TemporaryDirectory() as output:
        command = [str(tools / "psrsearch"), "x.fil", "-o", output]
        start_s = time.monotonic()
        run_tool(command + f"{common} {options}".split(), folder)
        seconds = time.monotonic() - start_s
        rows = json.loads(Path(output, "candidates.json").read_bytes())["candidates"]
    shares = [
        max(
            (
                row["snr"] / SNR
                for row in rows
                if abs(row["frequency_hz"] / hz - 1) < 0.003
            ),
            default=0.0,
        )
        for hz in SPINS_HZ
    ]
    return shares, seconds


def print_map(tools: Path, files: int) -> None:
    names = list(searches(DURATION_S))
    print(
        "| Orbit / observation |",
        " | ".join(names),
        "|\n" + "|---" * (len(names) + 1) + "|",
    )
    for ratio in ORBITS_PER_DURATION:
        results: dict[str, list[tuple[list[float], float]]] = {
            name: [] for name in names
        }
        for seed in range(files):
            data = simulate(np.random.default_rng([ratio, seed]), ratio * DURATION_S)
            with tempfile.TemporaryDirectory() as folder:
                header = sigproc_header(FREQS_MHZ, SAMPLE_S, 32)
                Path(folder, "x.fil").write_bytes(header + data.astype("<f4").tobytes())
                for name, options in searches(ratio * DURATION_S).items():
                    results[name].append(search(tools, Path(folder), options))
        cells = []
        for runs in results.values():
            shares, seconds = zip(*runs, strict=True)
            cells.append(f"{np.mean(shares):.2f} ({np.median(seconds):.1f} s)")
        print(f"| {ratio} |", " | ".join(cells), "|", flush=True)


def phase_shapes(orbits: Floats, spin_s: float) -> Floats:
    """[orbit][time], in radians, from peasoup's three columns.

    The mean and the slope are taken out, since a search tries every phase and frequency.
    """
    times_s = BANK_DURATION_S * (np.arange(64) + 0.5) / 64
    rate_rad_s, radius_s, phase_rad = orbits.T[:, :, None]
    phases = 2 * np.pi / spin_s * radius_s * np.sin(rate_rad_s * times_s - phase_rad)
    line, _ = np.linalg.qr(np.vander(times_s, 2))
    return np.asarray(phases - phases @ line @ line.T)


def mismatch(signal: Floats, bank: Floats) -> float:
    """The share of a sinusoid's power that the nearest template loses."""
    nearest = bank[np.argmin(np.square(bank - signal).sum(axis=1))]
    return float(1 - abs(np.exp(1j * (signal - nearest)).mean()) ** 2)


def compare_banks(
    tools: Path, shortest: int, companion_msun: float, spin_s: float
) -> tuple[int, Floats, int]:
    """Our bank's size and mismatches, and the size at which a stochastic one covers 90%."""
    rng = np.random.default_rng(shortest)

    def draw(count: int) -> Floats:
        rate_rad_s = 2 * np.pi / BANK_DURATION_S * rng.uniform(0.1, 1 / shortest, count)
        radius_s = rng.random(count) * widest_radius_s(companion_msun, rate_rad_s)
        orbits = np.column_stack(
            [rate_rad_s, radius_s, rng.uniform(0, 2 * np.pi, count)]
        )
        return phase_shapes(orbits, spin_s)

    orbits = f"shortest={shortest * BANK_DURATION_S},companion={companion_msun},spin={spin_s}"
    with tempfile.TemporaryDirectory() as name:
        for line in (
            f"fakepsr -nsamp 4096 -dt {BANK_DURATION_S / 4096} -o x.dat",
            f"accelsearch --orbits {orbits} -numharm 1 --write-bank x.bank x.dat",
        ):
            tool, *words = line.split()
            run_tool([str(tools / tool), *words], Path(name))
        bank = phase_shapes(np.loadtxt(Path(name, "x.bank"), ndmin=2), spin_s)
    signals = draw(SIGNALS)
    losses = np.array([mismatch(signal, bank) for signal in signals])

    # A stochastic bank keeps each draw that it does not yet cover.
    stochastic = draw(1)
    while len(signals) > 0.1 * SIGNALS:
        if mismatch((offer := draw(1))[0], stochastic) > MISMATCH:
            stochastic = np.vstack([stochastic, offer])
            power = abs(np.exp(1j * (signals - offer)).mean(axis=1)) ** 2
            signals = signals[1 - power > MISMATCH]
    return len(bank), losses, len(stochastic)


def print_coverage(tools: Path) -> None:
    print(
        "| Shortest orbit | Companion | Spin | Templates | Lose 20% | 50% | Stochastic |"
    )
    print("|---" * 7 + "|")
    for shortest, companion_msun, spin_s in BANKS:
        size, losses, stochastic = compare_banks(
            tools, shortest, companion_msun, spin_s
        )
        print(
            f"| {shortest} T | {companion_msun} | {1e3 * spin_s:g} ms | {size} |",
            f"{np.mean(losses <= MISMATCH):.1%} | {np.mean(losses <= 0.5):.1%} | {stochastic} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--bin", type=Path, default=ROOT / "build/bin", help="Stretto's executables")
    add("--files", type=int, default=3, help="of four pulsars, for each orbit [3]")
    add("--coverage", action="store_true", help="measure banks, in place of the S/N")
    arguments = parser.parse_args()
    if arguments.coverage:
        print_coverage(arguments.bin.resolve())
    else:
        print_map(arguments.bin.resolve(), arguments.files)


if __name__ == "__main__":
    main()

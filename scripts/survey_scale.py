#!/usr/bin/env python3
"""Times psrsurvey on a large survey, made by varying the results of one small search.

Each pointing has 13 beams and is observed twice. A tenth of a beam's signals are interference that
all beams share, and the rest are unrelated.
"""

import argparse
import json
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from injection import run_tool

ROOT = Path(__file__).resolve().parent.parent
SOURCES = 50
DURATION_S = 537.0


def write_beam(model: Path, number: int, folder: Path) -> None:
    rng = random.Random(number)
    pointing, beam = divmod(number, 13)
    row, column = divmod(pointing // 2, 100)
    search = json.loads((model / "search.json").read_bytes())
    settings = search["steps"][0]["settings"]
    settings["mjd_day"] += pointing
    settings["ra_deg"] = 3.0 * column + 0.5 * (beam % 4) + 1
    settings["dec_deg"] = 3.0 * row + 0.5 * (beam // 4) - 40
    settings["spectra"] = DURATION_S / settings["sample_time_s"]

    results = json.loads((model / "candidates.json").read_bytes())
    results["beam"]["name"] = folder.name
    for one in results["searches"]:
        one["duration_s"] = DURATION_S
    pulsar, results["candidates"] = results["candidates"][0], []
    for i in range(SOURCES):
        own = random.Random(i) if i % 10 == 0 else rng
        freq_hz, dm = math.exp(own.uniform(0, 6.5)), own.uniform(5, 500)
        changes = {"frequency_hz": freq_hz, "period_s": 1 / freq_hz, "dm": dm}
        changes |= {"r": freq_hz * DURATION_S, "start_mjd_day": settings["mjd_day"]}
        evidence = {"fold_snr": rng.uniform(7, 12), "period_error_s": 1e-4 / freq_hz**2}
        results["candidates"].append(
            pulsar
            | changes
            | {"number": i + 1}
            | {"fold": pulsar["fold"] | {"dm": dm}}
            | {"evidence": pulsar["evidence"] | evidence}
        )
    folder.mkdir()
    (folder / "search.json").write_text(json.dumps(search))
    (folder / "candidates.json").write_text(json.dumps(results))


def measure(command: list[str], folder: Path) -> str:
    """The time, the processor's time in the program itself, and the memory."""
    start_s = time.monotonic()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[1]} failed")
    wall_s = time.monotonic() - start_s
    return f"{wall_s:.1f} s ({usage.ru_utime:.1f}), {usage.ru_maxrss / 1024:.0f} MiB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--bin", type=Path, default=ROOT / "build/bin", help="Stretto's executables")
    add("beams", type=int, nargs="*", default=[2500, 5000, 10000])
    arguments = parser.parse_args()

    def command(line: str) -> list[str]:
        tool, *words = line.split()
        return [str(arguments.bin.resolve() / tool), *words]

    print(
        "| Beams | `add` | `add` again | `list` | `list --csv` |\n" + "|---" * 5 + "|"
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for line in (
            "fakepsr -nsamp 32768 -dt 250e-6 -nchan 32 -period 0.02 -dm 60 -snr 20 -o a.fil",
            "psrsearch a.fil -o model -hidm 150 -zmax 0 -nobary --searches accel",
        ):
            run_tool(command(line), folder)
        beams: list[str] = []
        for count in sorted(arguments.beams):
            for number in range(len(beams), count):
                beams.append(f"beam{number}")
                write_beam(folder / "model", number, folder / beams[-1])
            (folder / "beams.txt").write_text("\n".join(beams))
            adding, listing = f"add {count}.db --list beams.txt", f"list {count}.db"
            cells = [
                measure(command(f"psrsurvey {words}"), folder)
                for words in (adding, adding, listing, f"{listing} --csv")
            ]
            print(f"| {count} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()

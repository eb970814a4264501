"""Run clang-tidy on the sources that have not yet passed it as they are now.

A pass is recorded under a digest of all that the verdict depends on: the source, every header
that it includes, its compiler commands, the configuration, clang-tidy itself and this script.
So no change goes unchecked, and no history is needed.
"""

import argparse
import hashlib
import json
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

TIDY = "clang-tidy-22"
SCANNER = "clang-scan-deps-22"
DATABASE = "compile_commands.json"


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


@cache
def digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def write_database(
    build: Path, sources: list[Path], folder: Path
) -> dict[Path, list[str]]:
    """Write the build's commands for the sources into the folder, and return them."""
    entries = json.loads((build / DATABASE).read_text())
    entries = [entry for entry in entries if Path(entry["file"]) in sources]
    gcc_headers = output_of("g++", "-print-file-name=include").strip()  # For omp.h.
    commands = defaultdict(list)
    for entry in entries:
        entry["command"] += f" -idirafter {shlex.quote(gcc_headers)}"
        commands[Path(entry["file"])].append(entry["command"])
    (folder / DATABASE).write_text(json.dumps(entries))
    return commands


def scan_inputs(folder: Path, jobs: int) -> dict[Path, set[Path]]:
    """Return the files that clang reads for each source in the folder's database."""
    report = output_of(
        SCANNER,
        f"-compilation-database={folder / DATABASE}",
        "-format=experimental-full",
        "-j",
        str(jobs),
    )
    inputs: dict[Path, set[Path]] = defaultdict(set)
    for unit in json.loads(report)["translation-units"]:
        for command in unit["commands"]:
            inputs[Path(command["input-file"])].update(map(Path, command["file-deps"]))
    return inputs


def key_of(source: Path, commands: list[str], inputs: set[Path]) -> str:
    configurations = (folder / ".clang-tidy" for folder in source.parents)
    files = inputs | {path for path in configurations if path.exists()}
    files |= {Path(__file__).resolve(), Path(shutil.which(TIDY) or TIDY)}
    facts = [commands, [(str(path), digest_of(path)) for path in sorted(files)]]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


def check(source: Path, folder: Path, record: Path) -> bool:
    """Run clang-tidy on the source, and create the record if it passes."""
    result = subprocess.run(
        [TIDY, "-p", folder, "--quiet", source],
        check=False,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if result.returncode == 0:
        record.touch()
    else:
        print(f"{result.stdout}{source} does not pass", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("build", type=Path, help=f"the folder that has {DATABASE}")
    parser.add_argument("passes", type=Path, help="the folder that records passes")
    parser.add_argument("sources", type=Path, nargs="+")
    arguments = parser.parse_args()
    sources = [source.resolve() for source in arguments.sources]
    arguments.passes.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        commands = write_database(arguments.build, sources, folder)
        inputs = scan_inputs(folder, arguments.jobs)
        records = {}
        for source in sources:
            if source not in inputs:
                sys.exit(f"{source} is in no target, so it cannot be checked")
            key = key_of(source, commands[source], inputs[source])
            records[source] = arguments.passes / key
        due = [source for source in sources if not records[source].exists()]
        print(f"checking {len(due)} of {len(sources)} sources", flush=True)
        with ThreadPoolExecutor(arguments.jobs) as pool:
            verdicts = list(pool.map(lambda s: check(s, folder, records[s]), due))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())

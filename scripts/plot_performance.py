#!/usr/bin/env python3
"""Draws docs/performance.svg from the main workloads in docs/performance.md. Needs matplotlib."""

from dataclasses import dataclass
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.lines import Line2D

DOCS = Path(__file__).resolve().parent.parent / "docs"
OURS = "#0b6e99"
THEIRS = "#b5541c"


@dataclass(frozen=True)
class Row:
    workload: str
    ours_ms: float
    peer: str
    peer_ms: float


def milliseconds(cell: str) -> float:
    value, unit = cell.split()
    return float(value) * {"ms": 1.0, "s": 1000.0}[unit]


def read_rows(text: str) -> list[Row]:
    """The rows of the main workloads that name a peer."""
    text = text[text.index("## Main workloads") :]
    table = text[text.index("\n|") + 1 :].split("\n\n")[0]
    cells = [
        [cell.strip() for cell in line.split("|")[1:5]] for line in table.splitlines()
    ]
    return [
        Row(workload.replace("`", ""), milliseconds(ours), peer, milliseconds(theirs))
        for workload, ours, peer, theirs in cells[2:]
        if peer
    ]


def draw(rows: list[Row], path: Path) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "stretto"})
    figure, axes = plt.subplots(figsize=(9, 4.6), layout="constrained")
    for y, row in enumerate(rows):
        fill = "white" if row.peer.endswith("*") else THEIRS
        axes.plot([row.ours_ms, row.peer_ms], [y, y], color="0.75")
        axes.plot(row.ours_ms, y, "o", color=OURS)
        axes.plot(row.peer_ms, y, "o", color=THEIRS, markerfacecolor=fill)
        label = f"{row.peer.rstrip('*')}, {row.peer_ms / row.ours_ms:.1f} times as long"
        axes.text(row.peer_ms * 1.3, y, label, va="center", fontsize=9)
    axes.set_xscale("log")
    axes.set_xlim(0.08, 1e8)
    axes.set_xlabel("Time (ms), on an H100 and its host")
    axes.set_yticks(range(len(rows)), [row.workload for row in rows])
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    keys = [
        ("Stretto", OURS, OURS),
        ("Peer, in the same run", THEIRS, THEIRS),
        ("Peer, in another run", THEIRS, "white"),
    ]
    handles = [
        Line2D([], [], ls="", marker="o", color=edge, mfc=fill, label=label)
        for label, edge, fill in keys
    ]
    axes.legend(handles=handles, loc="lower left", frameon=False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    markdown = (DOCS / "performance.md").read_text(encoding="utf-8")
    draw(read_rows(markdown), DOCS / "performance.svg")

"""Excess validation loss against cost, as a picture."""

import re
from collections import defaultdict
from pathlib import Path

from matplotlib.figure import Figure

from .scores import Score, grouped, mean


def draw(scores: list[Score], path: Path) -> None:
    """A point for each search, with a line through a peer's budgets."""
    lines = defaultdict(list)
    for search, group in grouped(scores, "search").items():
        cost = mean(group, (score.cost for score in group))
        excess = mean(group, (score.excess for score in group))
        lines[re.sub(r", \d+ runs", "", search)].append((cost, 100 * excess))
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    for name, points in lines.items():
        style = "*" if name.startswith("halfstep") else ".-"
        axes.plot(*zip(*points, strict=True), style, markersize=12, label=name)
    axes.set(xlabel="cost, in full runs", ylabel="validation loss above the best, %")
    axes.set(xlim=(0, None), ylim=(0, None))
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(path, dpi=150)

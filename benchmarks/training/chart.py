"""Excess validation loss against cost, as a picture."""

from collections import defaultdict
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MultipleLocator, NullFormatter, PercentFormatter

from .scores import Score, grouped, mean

STYLES = {
    "halfstep": {"fmt": "*", "color": "black", "markersize": 17, "zorder": 3},
    "halfstep with no rate given": {"fmt": "*", "color": "black", "markersize": 13, "mfc": "none"},
    "halfstep on a budget": {"fmt": "*:", "color": "black", "markersize": 9, "zorder": 3},
    "the usual rate": {"fmt": "x", "color": "dimgrey"},
    "grid": {"fmt": "s-", "color": "dimgrey"},
    "range test": {"fmt": "v-", "color": "#cc79a7"},
    "TPE": {"fmt": "o-", "color": "#e69f00"},
    "TPE with pruning": {"fmt": "o--", "color": "#e69f00", "mfc": "white"},
    "GP": {"fmt": "D-", "color": "#0072b2"},
    "GP with pruning": {"fmt": "D--", "color": "#0072b2", "mfc": "white"},
    "CFO": {"fmt": "^-", "color": "#009e73"},
}


def draw(scores: list[Score], path: Path) -> None:
    """A point for each search, with a line through a peer's budgets."""
    lines = defaultdict(list)
    for search, group in grouped(scores, "search").items():
        cost = mean(group, (score.cost for score in group))
        excess = mean(group, (score.excess for score in group))
        lines[search.partition(",")[0]].append((cost, excess))
    figure = Figure(figsize=(8.5, 4.5), layout="constrained")
    axes = figure.subplots()
    for name, points in lines.items():
        style = STYLES[name].copy()
        axes.plot(*zip(*points, strict=True), style.pop("fmt"), label=name, **style)
    axes.set(xlabel="cost, in full runs", ylabel="validation loss above the best", yscale="log")
    axes.set(xlim=(0, None), yticks=[0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5])
    axes.xaxis.set_major_locator(MultipleLocator(2))
    axes.yaxis.set(major_formatter=PercentFormatter(1, decimals=1), minor_formatter=NullFormatter())
    axes.grid(alpha=0.3)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right upper", frameon=False)
    figure.savefig(path, dpi=110)

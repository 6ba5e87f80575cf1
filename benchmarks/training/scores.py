"""How well each search did, and the tables that say so."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean, stdev
from typing import NamedTuple

from rich import box
from rich.table import Column, Table

from .bracket import Bracket

CLOSE = 0.05


class Score(NamedTuple):
    """One search on one task, with one seed."""

    search: str
    task: str
    cost: float
    excess: float
    bracket: Bracket | None


def grouped(scores: Iterable[Score], field: str) -> dict[str, list[Score]]:
    groups = defaultdict(list)
    for score in scores:
        groups[getattr(score, field)].append(score)
    return groups


def mean(scores: list[Score], values: Iterable[float]) -> float:
    """The mean of one value for each score. Tasks weigh the same, however many seeds they have."""
    tasks = grouped(scores, "task")
    weights = [1 / len(tasks[score.task]) for score in scores]
    return fmean(list(values), weights)


def table(title: str, scores: list[Score], by: str) -> Table:
    """A row for each "search" or each "task"."""
    headers = ["mean cost", "worst cost", "mean excess", "standard error", "within 5%"]
    if any(score.bracket for score in scores):
        headers += ["bracket ≤ 2", "low end holds", "high end diverges", "all three"]
    columns = (Column(header, justify="right") for header in headers)
    result = Table(by, *columns, title=title, title_justify="left", box=box.MARKDOWN)
    for name, group in grouped(scores, by).items():
        result.add_row(name, *_cells(group))
    return result


def _standard_error(scores: list[Score]) -> str:
    """Of the mean excess, from how much the tasks differ."""
    tasks = [fmean(score.excess for score in task) for task in grouped(scores, "task").values()]
    return f"{stdev(tasks) / len(tasks) ** 0.5:.1%}" if len(tasks) > 1 else ""


def _cells(scores: list[Score]) -> list[str]:
    checks = [(*score.bracket, all(score.bracket)) for score in scores if score.bracket]
    return [
        f"{mean(scores, (score.cost for score in scores)):.1f}",
        f"{max(score.cost for score in scores):.1f}",
        f"{mean(scores, (score.excess for score in scores)):.1%}",
        _standard_error(scores),
        f"{mean(scores, (score.excess <= CLOSE for score in scores)):.0%}",
        *(f"{mean(scores, column):.0%}" for column in zip(*checks, strict=True)),
    ]

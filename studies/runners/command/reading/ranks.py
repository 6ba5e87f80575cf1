"""Several processes that print the same step's loss, in any order."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from halfstep.studies.runners.command.reading.labels import COUNTERS, Label, Reading

MOST_RANKS = 16
WAIT_SECONDS = 2.0

_PROCESS = re.compile(
    r"(?:(?<![a-z])(?:rank|worker|process)[ :=_#]{0,2}|\[gpu[ :]?)(\d{1,5})(?![\d.])"
)
_COUNTER = re.compile(rf"(?:{COUNTERS})\D{{0,12}}\d")
_WHOLE = re.compile(r"(?<![\d.])\d++(?![.a-z%])")
_OPENING = re.compile(r"\S?[a-z]\D{3,20}")


def unglued(line: str) -> list[str]:
    """Python writes a line's end apart from its text, so another process's may come between."""
    opening = _OPENING.match(line)
    if not opening or line.count(opening[0]) == 1:
        return [line]
    return re.split(rf"(?<=[\d)}}\]])(?={re.escape(opening[0])})", line)


def process_in(line: str) -> int:
    """The rank that says it printed this line."""
    return int(found[1]) if (found := _PROCESS.search(line)) else 0


def position_in(head: str) -> list[str]:
    """The epoch and step that a line gives in `head`, the part before its first loss."""
    return _WHOLE.findall(head, found.start()) if (found := _COUNTER.search(head)) else []


@dataclass
class _Step:
    position: list[str]
    since: float
    values: list[float] = field(default_factory=list)
    ranks: int | None = None
    """How many lines give each step, once the first step has shown it."""


class StepMeans:
    """Makes one value of those that are printed for the same step."""

    def __init__(self) -> None:
        self._steps: dict[Label, _Step] = {}

    def add(self, label: Label, value: float, position: list[str]) -> Iterator[Reading]:
        """Yield the values that are now complete."""
        if not (step := self._steps.get(label)):
            step = self._steps[label] = _Step(position, time.monotonic())
        if step.values and position != step.position:
            yield from self._mean(label, step)
        step.position = position
        step.values.append(value)
        # So many lines to one position are an epoch's batches.
        if step.ranks == 1 or not position or len(step.values) > MOST_RANKS:
            values, step.values, step.ranks = step.values, [], 1
            for one in values:
                yield label, one
        elif len(step.values) == step.ranks:
            yield from self._mean(label, step)

    def waiting(self, *, ended: bool) -> Iterator[Reading]:
        """Yield the values that no other process will add to."""
        for label, step in self._steps.items():
            if ended or (step.ranks is None and time.monotonic() > step.since + WAIT_SECONDS):
                yield from self._mean(label, step)

    def _mean(self, label: Label, step: _Step) -> Iterator[Reading]:
        if values := sorted(step.values):  # So that their order does not change the rounding.
            step.values, step.ranks = [], step.ranks or len(values)
            yield label, sum(value / len(values) for value in values)

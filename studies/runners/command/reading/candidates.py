"""Every series that could be the training loss or the score, and the choice among them."""

import re
from dataclasses import dataclass

from halfstep.studies.runners.command.reading.files import LogFile
from halfstep.studies.runners.command.reading.labels import Label, Rank
from halfstep.studies.runners.series import Series

MOST_SERIES = 64
"""Of one rank. A name that holds a count would otherwise make a series of each line."""
LEAD = 8
"""How many values another process may print before rank 0 is no longer waited for."""

_NUMBERED_SET = re.compile(r"valid(?:ation)?_(\d+)")


@dataclass
class Candidate:
    """A series, and where it comes from."""

    label: Label
    file: LogFile | None
    series: Series

    def __post_init__(self) -> None:
        label, numbered = self.label, _NUMBERED_SET.match(self.label.name)
        per_batch = label.per in ("bar", "step") or "step" in label.name or "batch" in label.name
        # Without the file's path, which may hold a time or the step size.
        self.source = " ".join(map(str, (*label, "logged" if self.file else "printed")))
        self._merit = (
            label.rank,
            str(self.file.path) if self.file else "",
            label.process,
            # A batch of validation data says less than the whole set does.
            per_batch and label.split != "training",
            # Boosting libraries number the sets that they are given, the training set first.
            -int(numbered[1]) if numbered else 0,
        )

    @property
    def order(self) -> tuple[object, ...]:
        """The least is read: a curve before a lone value, then by name, place and length."""
        label, count = self.label, self.series.count
        split = ("validation", "test", "training").index(label.split)
        return split, label.rank >= Rank.SUMMARY, count == 1, self._merit, -count

    @property
    def name(self) -> str:
        return f"{self.label.name} in {self.file.name}" if self.file else self.label.name


class Candidates:
    """The series that compete for one role. Among equals, the first wins.

    The one from `source`, if that is given, is waited for until the program ends.
    """

    def __init__(self, name: str | None, source: str, *, maximize: bool) -> None:
        self._name, self._source, self._maximize = name, source, maximize
        self._known: dict[tuple[Label, LogFile | None], Candidate] = {}

    def add(self, label: Label, file: LogFile | None, value: float) -> None:
        if (label, file) not in self._known:
            if sum(other.rank == label.rank for other, _ in self._known) >= MOST_SERIES:
                return
            series = Series(self._name or label.name, maximize=self._maximize)
            self._known[label, file] = Candidate(label, file, series)
        self._known[label, file].series.add(value)

    def forget_printed(self) -> None:
        self._known = {key: one for key, one in self._known.items() if one.file}

    def best(self, *, ended: bool) -> Candidate | None:
        ready = list(self._known.values())
        if self._source:
            ready = [one for one in ready if one.source == self._source] or (ready if ended else [])
        elif not ended:
            ready = [one for one in ready if not one.label.process or one.series.count >= LEAD]
        return min(ready, key=lambda one: one.order, default=None)

"""Progress bars, which draw one value many times."""

import re
from typing import NamedTuple

from halfstep.studies.runners.command.reading.labels import Label

_RATE = r"[\d.?]+[kmg]? ?(?:[a-z ]{1,20}/s|s/ ?[a-z]{1,20})\b"
_COUNT = r"(?<![\d.])(?P<done>\d[\d.]{0,12}[kmg]?)(?:/(?P<total>[\d.]+[kmg]?|\?|--|unknown))?"
_TQDM = re.compile(rf"{_COUNT}[a-z ]{{0,20}} \[\d[\d:]+(?:<[\d:?]+)?(?:, +{_RATE})?")
_TIMER = re.compile(rf" \[\d[\d:]+(?:<|, +{_RATE})")
_RICH = re.compile(rf"{_COUNT} +\d[\d:]+ • [\d:-]+ +{_RATE}")
_KERAS = re.compile(rf"{_COUNT} .{{0,80}}?(?:s/step|eta: [\d:]+s?) - ")
_DRAWING = re.compile(r"(?:: +)?\d{1,3}%\|[^|]*\| *$|[━╸╺]+ *$")


class Bar(NamedTuple):
    """One drawing of a bar."""

    kind: str
    title: str
    done: str
    total: str | None
    rest: str

    @property
    def text(self) -> str:
        """What the program put around the bar."""
        return f"{self.title} {self.rest}"

    @property
    def is_full(self) -> bool:
        return self.done == self.total


def bar_in(line: str) -> Bar | None:
    """The bar of tqdm, Rich or Keras that `line` draws."""
    if "/step - " in line or " - eta: " in line:
        kind, found = "keras", _KERAS.search(line)
    elif " • " in line:
        kind, found = "rich", _RICH.search(line)
    else:
        kind, found = "tqdm", _TQDM.search(line) if _TIMER.search(line) else None
    if not found:
        return None
    title = _DRAWING.sub("", line[: found.start()])
    return Bar(kind, title, found["done"], found["total"], line[found.end() :].rstrip("] "))


class Redraws:
    """Tells a new value on a bar from an old one that is drawn again."""

    def __init__(self) -> None:
        self._shown: dict[Label, tuple[str, Bar, bool]] = {}
        """Each series' last number and drawing, and whether it last changed as the bar moved."""
        self._latest: Bar | None = None
        self._previous: Bar | None = None

    def see(self, bar: Bar | None) -> None:
        """Take note of each line, with or without a bar."""
        self._previous, self._latest = self._latest, bar

    def is_new(self, label: Label, number: str, bar: Bar) -> bool:
        shown, last, by_moving = self._shown.get(label, (None, self._previous, False))
        moved = not last or (last.title, last.done) != (bar.title, bar.done)
        self._shown[label] = number, bar, by_moving if number == shown else moved
        if number != shown:
            return True
        if label.split != "training" or label.asked or "epoch" in label.name:
            return False  # These stand unchanged for a whole epoch.
        # A loss may repeat. It is new if it is drawn the way that new ones are: as the bar moves,
        # or in place, as by tqdm's `set_postfix`.
        if by_moving or bar.kind == "rich":
            return moved and bar.done != "0"
        return not moved and last is self._previous and not bar.is_full

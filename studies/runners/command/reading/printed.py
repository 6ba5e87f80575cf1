"""Turns a program's output into readings, one for each value that it measured."""

import re
from collections.abc import Callable, Iterator
from typing import Literal

from halfstep.studies.runners.command.reading.bars import Bar, Redraws, bar_in
from halfstep.studies.runners.command.reading.labels import LOSS_WORDS, Label, Rank, Reading
from halfstep.studies.runners.command.reading.lines import Scanner, plain
from halfstep.studies.runners.command.reading.numbers import (
    has_decimal_comma,
    is_ambiguous,
    value_of,
)
from halfstep.studies.runners.command.reading.overflow import Overflow
from halfstep.studies.runners.command.reading.ranks import (
    StepMeans,
    position_in,
    process_in,
    unglued,
)
from halfstep.studies.runners.log import COLOUR

LONGEST_LINE = 2**16

_LOSS = re.compile(LOSS_WORDS)
_STEP = re.compile(r"(?:step|iter|batch)[a-z]*\W{0,4}\d")
_KERAS_EPOCH = re.compile(r"epoch \d+/\d+\s*$")


class Lines:
    """Cuts output into lines of plain lower-case text, however it arrives."""

    def __init__(self) -> None:
        self._unfinished = b""

    def of(self, chunk: bytes) -> list[str]:
        data = self._unfinished + chunk
        end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        if len(data) - end > LONGEST_LINE:
            end = data.rfind(b" ", -LONGEST_LINE // 2) + 1 or len(data)
        self._unfinished = data[end:]
        return COLOUR.sub("", data[:end].decode(errors="replace")).lower().splitlines()


class Printed:
    """Reads the losses, and the numbers called `metric`.

    `glimpse` hears the passing values that belong to no series.
    """

    def __init__(self, metric: str | None, glimpse: Callable[[Label, float], None]) -> None:
        self.overflow = Overflow()
        self.decimal_comma: bool | None = None
        """Whether 4,600 is 4.6, once the log has shown it. Until then it is not."""
        self.guessed = False
        """Whether such a number came before that."""
        self._scanners = [Scanner(None), *([Scanner(metric)] if metric else [])]
        self._glimpse, self._redraws, self._means = glimpse, Redraws(), StepMeans()
        self._summed_up = False
        self._epoch: dict[Label, str] | None = None
        """What Keras has drawn on a full bar since it last began an epoch."""

    def read(self, line: str) -> list[Reading]:
        """The readings that the next line completes."""
        return [reading for part in unglued(line) for reading in self._read(part)]

    def waiting(self, *, ended: bool = False) -> list[Reading]:
        """The readings that were held back for lines that have not come."""
        readings = list(self._means.waiting(ended=ended))
        return readings + self.overflow.settled(recovered=False) if ended else readings

    def _read(self, line: str) -> list[Reading]:
        bar = bar_in(line)
        self._redraws.see(bar)
        text = plain(bar.text if bar else line)
        numbers = [number for scanner in self._scanners for number in scanner.numbers(text)]
        if numbers and self.decimal_comma is None:
            self.decimal_comma = has_decimal_comma(numbers[0][1], text)
            self.guessed |= self.decimal_comma is None and any(is_ambiguous(n) for _, n in numbers)
        if not numbers:
            self._epoch = {} if _KERAS_EPOCH.match(line) else self._epoch
            readings = []
        elif bar and bar.kind == "keras":
            readings = list(self._of_keras(numbers, bar))
        elif bar:
            readings = list(self._of_bar(numbers, bar))
        else:
            readings = list(self._of_line(numbers, text))
        return self.overflow.true(readings, text)

    def _of_line(self, numbers: list[tuple[Label, str]], line: str) -> Iterator[Reading]:
        # Hugging Face's Trainer ends with the mean of the whole run, and may print it twice.
        self._summed_up |= "train_runtime" in line
        head = line[: loss.start()] if (loss := _LOSS.search(line)) else ""
        per: Literal["", "step", "epoch"] = "epoch" if "epoch" in head else ""
        per = "step" if _STEP.search(line) else per
        position, process = position_in(head), process_in(line)
        for label, number in numbers:
            rank = Rank.SUMMARY if self._summed_up and label.name == "train_loss" else label.rank
            label = Label(rank, label.name, label.split, label.asked, per, process)
            yield from self._means.add(label, self._value(number), position)

    def _of_bar(self, numbers: list[tuple[Label, str]], bar: Bar) -> Iterator[Reading]:
        for label, number in numbers:
            if self._redraws.is_new(label, number, bar):
                yield label._replace(per="bar"), self._value(number)

    def _of_keras(self, numbers: list[tuple[Label, str]], bar: Bar) -> Iterator[Reading]:
        """Keras draws a running mean, at times that vary: only the epoch's last one compares."""
        passing = not bar.is_full or bar.rest.endswith("\b")
        drawn = {} if self._epoch is None else self._epoch
        for label, number in numbers:
            if label not in drawn and passing:
                self._glimpse(label, self._value(number))
            elif label not in drawn:
                drawn[label] = number
                yield label, self._value(number)
            elif number != drawn[label] and not passing:  # `evaluate` draws the same bar as `fit`.
                yield label._replace(name=f"test {label.name}", split="test"), self._value(number)

    def _value(self, number: str) -> float:
        return value_of(number, decimal_comma=bool(self.decimal_comma))

"""Reads a trial's training loss and score, from its output and its log files, as they come."""

import math
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from halfstep.studies.runners.command.reading.candidates import Candidate, Candidates
from halfstep.studies.runners.command.reading.files import LogFile, LogFiles
from halfstep.studies.runners.command.reading.labels import Label, Rank, Reading
from halfstep.studies.runners.command.reading.printed import Lines, Printed
from halfstep.studies.runners.interface import UNWATCHED, Monitor
from halfstep.studies.runners.series import Series
from halfstep.studies.runners.stream import USUAL_METRIC, LossStream
from halfstep.studies.search.tasks import Task
from halfstep.studies.settings.code import Metric

MOST_REREAD = 2**12
"""The lines of output that are kept while its decimal mark is unknown."""
DECIMAL_COMMAS = ", with decimal commas"


class LossReader:
    """Follows every series that could be the loss or the score, and answers for the likeliest."""

    def __init__(
        self, task: Task, metric: Metric = USUAL_METRIC, monitor: Monitor = UNWATCHED
    ) -> None:
        self.stream, self._task, self._metric = LossStream(task, metric, monitor), task, metric
        self._asked = None if metric.is_training_loss else metric.name
        self._lines, self._printed = Lines(), Printed(self._asked, self._glimpse)
        self._files: LogFiles | None = None
        loss, score = (source.removesuffix(DECIMAL_COMMAS) for source in task.sources)
        if (loss, score) != task.sources:
            self._printed.decimal_comma = True
        self._losses = Candidates(metric.loss_name, loss, maximize=metric.flips_loss)
        self._scores = Candidates(self._asked, score, maximize=metric.maximize)
        self._loss: Candidate | None = None
        self._score: Candidate | None = None
        self._no_loss = self.stream.training
        self._given = self._ended = False
        self._undecided: deque[str] = deque(maxlen=MOST_REREAD)

    def use_training(self, series: Series) -> None:
        """Take `series` as the training loss from now on, and read only the score."""
        self.stream.training, self._given, self._loss = series, True, None

    def watch(self, *folders: Path) -> None:
        """Read the logs that appear in these folders too. Call it before the program starts."""
        self._files = LogFiles(folders, self._asked)

    @property
    def reading(self) -> str:
        """What is being read, as in `loss, and val_loss in metrics.csv`."""
        given = [self.stream.training.name] if self._given else []
        return ", and ".join(given + [one.name for one in (self._loss, self._score) if one])

    @property
    def missing(self) -> str | None:
        """What the program should have printed, and did not."""
        logged = ", and logged none to TensorBoard, CSV or JSON Lines"
        if self._asked and not self._score and not self.stream.ending:
            return f"the command printed no number after {self._asked!r}{logged}"
        if self.stream.main.count:
            return None
        return (
            f"the command printed no loss{logged}: "
            "have it print one, as in loss=0.25, or pass --metric NAME"
        )

    def notes(self) -> Iterator[str]:
        """What was read, where that is not plain."""
        if self._loss and self._loss.label.rank not in (Rank.LOSS, Rank.SUMMARY):
            yield f"The loss was read from {self._loss.name}; name another with --metric."

    def feed(self, chunk: bytes) -> bool:
        """Take more output, if only none. False means that the losses should stop the run."""
        for line in self._lines.of(chunk):
            if self.stream.ending:
                break
            self._read(line)
        self._take(self._printed.waiting(ended=self._ended))
        if self._files and not self.stream.ending:
            for file, readings in self._files.read(ended=self._ended):
                self._take(readings, file)
        return not self.stream.ending

    def close(self) -> None:
        """Take the rest, once the program has ended."""
        self._ended = True
        self.feed(b"\n")
        self._choose()
        if self._printed.overflow.skips_every_step and not self._given:
            self.stream.add(math.nan)

    def _read(self, line: str) -> None:
        if self._printed.decimal_comma is None:
            self._undecided.append(line[:400])
        readings = self._printed.read(line)
        if self._printed.decimal_comma and self._printed.guessed:
            self._reread()
        else:
            self._take(readings)

    def _reread(self) -> None:
        """Start over, since the commas that were taken to part thousands are decimal marks."""
        self._printed = Printed(self._asked, self._glimpse)
        self._printed.decimal_comma = True
        self._losses.forget_printed()
        self._scores.forget_printed()
        for line in self._undecided:
            self._take(self._printed.read(line))

    def _take(self, readings: list[Reading], file: LogFile | None = None) -> None:
        """Add one value to each series at a time, so that a run stops just where it should."""
        while readings and not self.stream.ending:
            added, later = set(), []
            for label, value in readings:
                if label in added:
                    later.append((label, value))
                else:
                    added.add(label)
                    self._add(label, file, value)
            readings = later
            self._choose()
            self.stream.check()

    def _add(self, label: Label, file: LogFile | None, value: float) -> None:
        if label.split == "training" and not label.asked:
            if not self._given:
                self._losses.add(label, file, value)
        elif label.asked == bool(self._asked) and not self._metric.is_training_loss:
            self._scores.add(label, file, value)

    def _choose(self) -> None:
        if score := self._scores.best(ended=self._ended):
            self._score, self.stream.score = score, self._series_of(score)
        if self._given:
            return
        loss = self._losses.best(ended=self._ended)
        # A validation curve says more of a run than a closing mean, or numbers with no name.
        has_curve = score and score.series.count > 1 and self._task.judged_by != "loss"
        self._loss = None if loss and loss.label.rank >= Rank.SUMMARY and has_curve else loss
        self.stream.training = self._series_of(self._loss) if self._loss else self._no_loss

    def _series_of(self, chosen: Candidate) -> Series:
        marks = DECIMAL_COMMAS if self._printed.decimal_comma else ""
        chosen.series.source = chosen.source + marks
        return chosen.series

    def _glimpse(self, label: Label, value: float) -> None:
        """Let a passing value of the training loss show a blow-up."""
        is_loss = label == self._loss.label if self._loss else label == Label(Rank.LOSS, "loss")
        if is_loss and not self._given:
            self.stream.glimpse(value)

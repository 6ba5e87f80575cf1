"""Reads losses from a program's output as it comes."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from halfstep.studies.runners.command.labels import LOSS_WORDS, Label, Rank, label_of
from halfstep.studies.runners.interface import UNWATCHED, Monitor
from halfstep.studies.runners.log import COLOUR
from halfstep.studies.runners.series import Series
from halfstep.studies.runners.stream import USUAL_METRIC, LossStream
from halfstep.studies.search.tasks import Task
from halfstep.studies.settings.code import Metric

LONGEST_LINE = 2**16
MOST_SERIES = 64


_DIGITS = r"\d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\d)|\d+,\d++(?![.,]\d)|\d+\.?\d*|\.\d+"
_NUMBER = rf"[-+]?(?>(?:{_DIGITS})(?:e[-+]?\d+)?|nan|inf(?:inity)?)"
# Such as `tensor([`, `np.float64(` or `<tf.Tensor: shape=(), dtype=float32, numpy=`.
_OPENING = r"""["']?(?:[a-z][\w.]{0,20}\(|<tf\.[^>]{0,60}numpy=)?\[{0,3} ?"""
_BETWEEN = (
    r"""["']?(?: ?[(\[][^()\[\]]{0,30}[)\]])?"""  # `loss (nats)`, `loss[12]`
    r"(?: value| function)?"
    r"(?: (?:at|after|for|on|in|@) [^:=,|]{0,40}?(?:[:=]| is | was )"  # `loss at step 3:`
    r"| (?:(?:epoch|step|iter[a-z]*|batch) )?#?\d+(?:/\d+)?(?:: | ?=)"  # `loss 3/10:`
    r"|\s{0,20}(?:[:=→]|=>|->|- |is\b|was\b|of\b)|\s)\s{0,40}"
    r"(?:train(?:ing)?[:= ] ?)?"  # `loss: train 0.4, val 0.9`
)
_ALONE = re.compile(rf"\s*+(?=.*[.n]|.*e[-+]){_OPENING}({_NUMBER})\]*(?:\)|, ?\w+=.*)?\s*$")
_CELL = re.compile(r"[^\s,;|│]+")
_TITLE = re.compile(r"[^\s,;|│]+(?: [^\s,;|│]+)*")  # Of one word or several, as `train loss` is.
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}").fullmatch
_HAS_POINT = re.compile(r"\d\.\d").search
_IS_NUMBER = re.compile(_NUMBER).fullmatch
_QUOTES_SOURCE = re.compile(r':\d+: \w*warning: |file ".{0,500}", line \d')
_LOST_GRADIENT = re.compile(r"grad[_ ]norm\W{1,5}(?:nan|inf)")
_COUNTER = re.compile(r"(?<!\d)(\d+)/(\d+|unknown|\?|--)")
_NO_DIGITS = str.maketrans("", "", "0123456789")
_UNNAMED = Label(Rank.UNNAMED, "a number alone on its line")

_label_of = lru_cache(maxsize=1024)(label_of)


def _value(number: str, line: str) -> float:
    """A comma is a decimal mark, unless it can part thousands in a line that has decimal points."""
    if "," not in number:
        return float(number)
    parts_thousands = "." in number or number.count(",") > 1
    if parts_thousands or (_GROUPED(number) and _HAS_POINT(line)):
        return float(number.replace(",", ""))
    return float(number.replace(",", "."))


class LossReader:
    """Follows every series that could be the loss or the score, and answers for the likeliest."""

    def __init__(
        self, task: Task, metric: Metric = USUAL_METRIC, monitor: Monitor = UNWATCHED
    ) -> None:
        self.stream, self._metric = LossStream(task, metric, monitor), metric
        self._losses = _Scanner(None)
        self._named = _Scanner(metric.name) if metric.name not in (None, "loss") else None
        self._training: dict[Label, Series] = {}
        self._scores: dict[Label, Series] = {}
        self._drawn: dict[tuple[int, Label], tuple[float, set[str]]] = {}
        self._skipped = 0
        self._unfinished = b""
        self._given: Series | None = None
        self._folders: tuple[Path, ...] = ()

    def use_training(self, series: Series) -> None:
        """Take `series` as the training loss from now on, and read only the score."""
        self._given = self.stream.training = series
        self._training.clear()

    def watch(self, *folders: Path) -> None:
        """Read the logs that appear in these folders too. Call it before the program starts."""
        self._folders = folders

    @property
    def reading(self) -> str:
        """What is being read, as in `loss, and val_loss`."""
        both = (self.stream.training, self.stream.score)
        return ", and ".join(series.name for series in both if series.count)

    @property
    def missing(self) -> str | None:
        """What the program should have printed, and did not."""
        if self._named and not self._scores and not self.stream.ending:
            return f"the command printed no number after {self._metric.name!r}"
        if self.stream.main.count:
            return None
        return (
            "the command printed no loss: have it print one, as in loss=0.25, or pass --metric NAME"
        )

    def notes(self) -> Iterator[str]:
        """What was read, where that is not plain."""
        if (label := _likeliest(self._training)) and label.rank > Rank.TRAINING_LOSS:
            yield f"The loss was read from {label.name}; name another with --metric."

    def close(self) -> None:
        """Take the rest, once the program has ended."""
        self.feed(b"\n")
        if self._skipped > 1 and not self._given:
            self.stream.add(math.nan)

    def feed(self, chunk: bytes) -> bool:
        """Take more output. False means that the losses so far should stop the run."""
        data = self._unfinished + chunk
        end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        if len(data) - end > LONGEST_LINE:
            end = data.rfind(b" ", -LONGEST_LINE // 2) + 1 or len(data)
        self._unfinished = data[end:]
        for line in COLOUR.sub("", data[:end].decode(errors="replace")).lower().splitlines():
            if self.stream.ending:
                break
            self._read(line)
        return not self.stream.ending

    def _read(self, line: str) -> None:
        found = list(self._losses.numbers(line))
        held_out = [(label, value) for label, value in found if label.rank == Rank.HELD_OUT]
        training = [pair for pair in found if pair not in held_out]
        scores = list(self._named.numbers(line)) if self._named else held_out
        # Some trainers skip every step after an overflow, and print no loss for those.
        self._skipped = 0 if training else self._skipped + bool(_LOST_GRADIENT.search(line))
        for label, value in scores if self._training or not self._metric.is_training_loss else ():
            self._add(self._scores, label, value, line)
        for label, value in () if self._given else training:
            self._add(self._training, label, value, line)
        if loss := _likeliest(self._training):
            self.stream.training = self._training[loss]
        if (score := _likeliest(self._scores)) and not self._metric.is_training_loss:
            self.stream.score = self._scores[score]
        if found or scores:
            self.stream.check()

    def _add(self, known: dict[Label, Series], label: Label, value: float, line: str) -> None:
        is_score, metric = known is self._scores, self._metric
        if label not in known:
            if sum(other.rank == label.rank for other in known) == MOST_SERIES:
                return
            name = (metric.name or label.name) if is_score else metric.loss_name
            known[label] = Series(name, maximize=metric.maximize if is_score else metric.flips_loss)
        # Keras draws a running mean, at times that vary: only the epoch's last one compares.
        if "/step - " in line and (bar := _COUNTER.search(line)) and bar[1] != bar[2]:
            if not is_score and label == _likeliest(known):
                self.stream.training = known[label]
                self.stream.glimpse(value)
        elif not self._is_redrawn((is_score, label), value, line):
            # Hugging Face's Trainer prints a loss of NaN as 0.
            known[label].add(math.nan if value == 0 and _LOST_GRADIENT.search(line) else value)

    def _is_redrawn(self, key: tuple[int, Label], value: float, line: str) -> bool:
        """A progress bar shows a loss until the next one comes, some way into the next step."""
        if "it/s" not in line and "s/it" not in line:
            return False
        step = counter[0] if (counter := _COUNTER.search(line)) else ""
        last, steps = self._drawn.get(key, (None, set()))
        if last == value and (key[0] or (len(steps | {step}) <= 2 and step)):
            steps.add(step)
            return True
        self._drawn[key] = value, {step}
        return False


def _likeliest(known: dict[Label, Series]) -> Label | None:
    """The best-ranked series, a test set's last; among equals the longest, then the first."""
    return min(known, key=lambda s: (s.rank, "test" in s.name, -known[s].count), default=None)


class _Scanner:
    """Finds the numbers in each line that are named `metric`, or else named like a loss."""

    def __init__(self, metric: str | None) -> None:
        self._exact = metric is not None
        name = re.escape(metric.lower()) if metric else rf"(?:{LOSS_WORDS})[\w/.-]{{0,40}}+"
        self._name = re.compile(name)
        # What goes on as a word or a file's name, such as `loss=0.33.ckpt`, is no measurement.
        self._named = re.compile(rf"({name})({_BETWEEN}){_OPENING}({_NUMBER})(?!\w|\.[a-z])")
        self._headers: dict[int, list[str]] = {}
        self._previous = ""

    def numbers(self, line: str) -> Iterator[tuple[Label, float]]:
        yield from self._numbers(line)
        self._previous = line

    def _numbers(self, line: str) -> Iterator[tuple[Label, float]]:
        # Python's warnings and tracebacks quote source, such as `loss = 0.5 * error**2`.
        if line.startswith("  ") and _QUOTES_SOURCE.search(self._previous):
            return
        end = 0
        is_headed = line[:1].isspace() and self._previous.rstrip().endswith(":")
        heading = f"{self._previous[-40:]} " if is_headed else ""  # Such as `validation:`.
        for found in self._named.finditer(line):
            name, between, number = found.groups()
            before = heading + line[max(end, found.start() - 100) : found.start()]
            before, between = before.translate(_NO_DIGITS), between.translate(_NO_DIGITS)
            label = _label_of(before, name, between, exact=self._exact)
            end = found.end()
            # `error: 404` is no measurement.
            if label and not (label.rank == Rank.LIKE_A_LOSS and number.isdigit()):
                yield label, _value(number, line)
        if not end and len(line) < 1000:
            yield from self._unlabelled(line)

    def _unlabelled(self, line: str) -> Iterator[tuple[Label, float]]:
        """Read a number that stands alone, or under a table's header."""
        if not self._exact and (alone := _ALONE.match(line)):
            yield _UNNAMED, _value(alone[1], line)
        elif self._name.search(line):
            cells = _CELL.findall(line)
            if len(cells) > 1 and not any(map(_IS_NUMBER, cells)):
                self._headers = {len(titles): titles for titles in (_TITLE.findall(line), cells)}
        elif self._headers and len(cells := _CELL.findall(line)) in self._headers:
            yield from self._row(cells)

    def _row(self, cells: list[str]) -> Iterator[tuple[Label, float]]:
        if len(cells) < 2 or 2 * sum(map(bool, map(_IS_NUMBER, cells))) <= len(cells):
            return
        for title, cell in zip(self._headers[len(cells)], cells, strict=True):
            if (name := self._name.search(title)) and name.end() == len(title) and _IS_NUMBER(cell):
                label = _label_of(title[: name.start()], name[0], "", exact=self._exact)
                if label:
                    yield Label(label.rank, f"the column {label.name}"), float(cell)

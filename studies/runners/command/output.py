"""Reads losses from a program's output as it comes."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache

from halfstep.studies.runners.command.labels import LOSS_WORDS, Label, Rank, label_of
from halfstep.studies.runners.log import COLOUR
from halfstep.studies.runners.stream import LossStream
from halfstep.studies.search.tasks import Task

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
_LOST_GRADIENT = re.compile(r"grad_norm\W{1,5}(?:nan|inf)")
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
    """Follows every series that could be the loss, and answers for the likeliest."""

    def __init__(self, task: Task, metric: str | None = None, *, maximize: bool = False) -> None:
        self._task, self._maximize, self._exact = task, maximize, metric is not None
        name = re.escape(metric.lower()) if metric else rf"(?:{LOSS_WORDS})[\w/.-]{{0,40}}+"
        self._name = re.compile(name)
        # What goes on as a word or a file's name, such as `loss=0.33.ckpt`, is no measurement.
        self._named = re.compile(rf"({name})({_BETWEEN}){_OPENING}({_NUMBER})(?!\w|\.[a-z])")
        self._series: dict[Label, LossStream] = {}
        self._drawn: dict[Label, tuple[float, set[str]]] = {}
        self._headers: dict[int, list[str]] = {}
        self._previous = ""
        self._unfinished = b""

    @property
    def label(self) -> Label | None:
        """The best-ranked series; among equals the longest, and then the first."""
        return min(self._series, key=lambda s: (s.rank, -self._series[s].count), default=None)

    @property
    def stream(self) -> LossStream:
        return self._series[label] if (label := self.label) else LossStream(self._task)

    def feed(self, chunk: bytes) -> bool:
        """Take more output. False means that the losses so far should stop the run."""
        data = self._unfinished + chunk
        end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        if len(data) - end > LONGEST_LINE:
            end = data.rfind(b" ", -LONGEST_LINE // 2) + 1 or len(data)
        self._unfinished = data[end:]
        for line in COLOUR.sub("", data[:end].decode(errors="replace")).lower().splitlines():
            for label, value in self._numbers(line):
                self._add(label, value, line)
            self._previous = line
        return not self.stream.ending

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

    def _add(self, label: Label, value: float, line: str) -> None:
        if label not in self._series:
            if sum(known.rank == label.rank for known in self._series) == MOST_SERIES:
                return
            self._series[label] = LossStream(self._task, maximize=self._maximize)
        stream = self._series[label]
        # Keras draws a running mean, at times that vary: only the epoch's last one compares.
        if "/step - " in line and (bar := _COUNTER.search(line)) and bar[1] != bar[2]:
            stream.glimpse(value)
        elif value == 0 and _LOST_GRADIENT.search(line):
            stream.add(math.nan)  # Hugging Face's Trainer prints a loss of NaN as 0.
        elif not self._is_redrawn(label, value, line):
            stream.add(value)

    def _is_redrawn(self, label: Label, value: float, line: str) -> bool:
        """A progress bar shows a loss until the next one comes, some way into the next step."""
        if "it/s" not in line and "s/it" not in line:
            return False
        step = counter[0] if (counter := _COUNTER.search(line)) else ""
        last, steps = self._drawn.get(label, (None, set()))
        if last == value and len(steps | {step}) <= 2 and step:
            steps.add(step)
            return True
        self._drawn[label] = value, {step}
        return False

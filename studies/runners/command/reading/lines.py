"""Finds the named numbers in each line of output."""

import re
from collections.abc import Iterator

from halfstep.studies.runners.command.reading.labels import (
    Label,
    Rank,
    held_out_word,
    is_setting,
    label_of,
    name_pattern,
    without_counts,
)
from halfstep.studies.runners.command.reading.numbers import NUMBER
from halfstep.studies.runners.command.reading.tables import Tables

# Such as `tensor([`, `np.float64(` or `<tf.Tensor: shape=(), dtype=float32, numpy=`.
_OPENING = r"""["']?(?:[a-z][\w.]{0,20}\(|<tf\.[^>]{0,60}numpy=)?\[{0,3} ?"""
_BETWEEN = (
    r"""["']?(?: ?[(\[][^()\[\]]{0,30}[)\]])?"""  # `loss (nats)`, `loss[12]`
    r"(?: value| function)?"
    r"(?: (?:at|after|for|on|in|@) [^:=,|]{0,40}?(?:[:=]| is | was )"  # `loss at step 3:`
    r"| (?:(?:epoch|step|iter[a-z]*|batch) )?#?\d+(?:/\d+)?(?:: | ?=)"  # `loss 3/10:`
    r"|\s{0,20}(?:[:=→]|=>|->|- |is\b|was\b|of\b)|\s"
    r"|(?P<words>(?:'s)?(?: [a-z][\w-]{0,30}){1,3}) ?[:=])\s{0,40}"  # `loss per token:`
)
# What goes on as a word or a file's name, such as `loss=0.33.ckpt`, is no measurement.
_VALUE = rf"{_OPENING}(?P<number>{NUMBER})(?!\w|\.[a-z])"
_ALONE = re.compile(rf"\s*+(?=.*[.n]|.*e[-+]){_OPENING}({NUMBER})\]*(?:\)|, ?\w+=.*)?\s*$")
_QUOTES_SOURCE = re.compile(r':\d+: \w*warning: |file ".{0,500}", line \d')
_UNNAMED = Label(Rank.UNNAMED, "a number alone on its line")

_BOXED = re.compile(r"^\s*+[|│] ?( *+)([^|│]{1,80}?)/? *+[|│] *+([^\s|│]*+) *+[|│]\s*$")
_HELD_OUT = r"val(?:id(?:ation)?)?|test|eval|dev"
_BY_SPLIT = re.compile(
    rf"(?P<name>\w*loss)?:?\s{{1,4}}(?P<training>train(?:ing)?|learn)[:= ] ?(?P<first>{NUMBER})"
    rf"(?:[\s,;|/]{{1,5}}(?P<held_out>{_HELD_OUT})[:= ] ?(?P<second>{NUMBER}))?"
)
_SPLIT_LAST = re.compile(rf"(loss[:= ] ?{NUMBER}) \((train(?:ing)?|{_HELD_OUT})\)")


def plain(line: str) -> str:
    """Rewrite the layouts in which a number does not follow its name."""
    if "|" in line[:8] or "│" in line[:8]:  # `|    loss    | 0.4 |`
        line = _BOXED.sub(r"\1\2: \3", line)
    if "learn:" in line or "train" in line:
        line = _BY_SPLIT.sub(_by_split, line)
    return _SPLIT_LAST.sub(r"\2 \1", line) if ")" in line else line  # `loss 0.9 (val)`


def _by_split(found: re.Match[str]) -> str:
    """As in `loss: train 0.4, val 0.9`, and CatBoost's `learn: 0.4 test: 0.9`."""
    name = found["name"] or ("objective" if found["training"] == "learn" else "")
    if not name:
        return found[0]
    held_out = f", {found['held_out']} {name}: {found['second']}" if found["second"] else ""
    return f" train {name}: {found['first']}{held_out}"


class Scanner:
    """Finds the numbers that are named `metric`, or else named like a loss."""

    def __init__(self, metric: str | None) -> None:
        self._asked = metric is not None
        self._name = re.compile(name := name_pattern(metric))
        self._named = re.compile(rf"(?P<name>{name})(?P<between>{_BETWEEN}){_VALUE}")
        self._tables = Tables(self._name, asked=self._asked)
        self._previous = self._heading = ""

    def numbers(self, line: str) -> list[tuple[Label, str]]:
        """Each number of the next line, as printed."""
        previous, self._previous = self._previous, line
        if line.rstrip().endswith(":"):  # Such as `validation:`, over indented lines.
            self._heading = f"{line[-40:]} "
        elif not line[:1].isspace():
            self._heading = ""
        # Python's warnings and tracebacks quote source, such as `loss = 0.5 * error**2`.
        if line.startswith("  ") and _QUOTES_SOURCE.search(previous):
            return []
        if (name := self._name.search(line)) and (found := list(self._from(name.start(), line))):
            return found
        if len(line) > 1000:
            return []
        if not self._asked and (alone := _ALONE.match(line)):
            return [(_UNNAMED, alone[1])]
        return self._tables.numbers(line)

    def _from(self, start: int, line: str) -> Iterator[tuple[Label, str]]:
        end, split = 0, ""
        for found in self._named.finditer(line, start):
            name, between, words, number = found.group("name", "between", "words", "number")
            before = self._heading + line[max(end, found.start() - 100) : found.start()]
            # In `test: loss 0.9, mae 0.7` both are the test set's, unlike in `test loss, loss`.
            before = without_counts(before if name == "loss" else f"{split}, {before}")
            label = label_of(before, name, without_counts(between), asked=self._asked)
            end, split = found.end(), held_out_word(before)
            if not label or (words and is_setting(words)):
                continue
            if words:
                label = label._replace(rank=Rank.LIKE_A_LOSS, name=label.name + words)
            # `error: 404` is no measurement.
            if label.rank != Rank.LIKE_A_LOSS or not number.isdigit():
                yield label, number

"""Finds the losses among the fields of a log file's records."""

import math
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from halfstep.studies.runners.command.reading.labels import (
    COUNTERS,
    Label,
    Rank,
    Reading,
    held_out_word,
    label_of,
    name_pattern,
)

Record = Mapping[str, float | str | None]
"""One row of a log, by lower-case names. A blank is None."""

_COUNTER = re.compile(rf"(?<![a-z])(?:(?:{COUNTERS})(?:ation|_idx|_num)?|it|update)$")
_SPLIT_FIELDS = ("split", "phase", "mode", "stage", "set", "type")
_NAME_FIELDS = ("tag", "metric", "name", "key")


class Fields:
    """Reads the records of one file.

    `place` is its name, which may say whose losses they are. Unless it `is_log` by that alone, a
    record must show that it is one, for data may have a column called `cost` or `loss` too.
    """

    def __init__(self, metric: str | None, place: str, *, is_log: bool) -> None:
        self._metrics = [None, *([metric] if metric else [])]
        self._split, self._is_log = held_out_word(re.sub(r"[\W_]", " ", place)), is_log
        self._last: tuple[set[str], list[tuple[str, Label]]] = (set(), [])

    def readings(self, record: Record) -> list[Reading]:
        if record.get("rank") not in (None, 0):
            return []
        if "value" in record:  # One row for each number.
            names = (name for key in _NAME_FIELDS if isinstance(name := record.get(key), str))
            record = {**record, next(names, "value").lower(): record["value"]}
        numbers = {key: value for key, value in record.items() if isinstance(value, float)}
        if labels := list(self._labels(record, numbers)):
            self._last = set(numbers), labels
            return [(label, numbers[key]) for key, label in labels]
        # pandas writes NaN as a blank, and some write it as null: a row with only its losses gone.
        keys, labels = self._last
        if set(numbers) == keys - {key for key, _ in labels}:
            return [(label, math.nan) for key, label in labels if record.get(key, "") is None]
        return []

    def _labels(self, record: Record, numbers: dict[str, float]) -> Iterator[tuple[str, Label]]:
        splits = (split for key in _SPLIT_FIELDS if isinstance(split := record.get(key), str))
        split = next(splits, self._split).lower()
        counts = any(map(_COUNTER.search, numbers))
        for key in numbers:
            for metric in self._metrics:
                if not (label := _label(key, split, metric)):
                    continue
                if label.name == "train_loss" and "train_runtime" in record:
                    label = label._replace(rank=Rank.SUMMARY)
                says_split = "train" in key or (label.split != "training" and label.name == key)
                if counts or says_split or label.asked or (self._is_log and "loss" in key):
                    yield key, label


@lru_cache(maxsize=1024)
def _label(key: str, split: str, metric: str | None) -> Label | None:
    name = re.search(rf"{name_pattern(metric)}(?= ?\(.*\)$|$)", key)
    if not name:
        return None
    before = key[: name.start()]
    if metric and before.endswith("/"):  # A group, as in `val/acc` and `metrics/mAP50`.
        before = before.replace("/", " ")
    return label_of(f"{split}: {before}", name[0], key[name.end() :], asked=metric is not None)

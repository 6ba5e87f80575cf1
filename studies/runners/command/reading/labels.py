"""Tells a training loss, a validation loss and other numbers apart, by the words around them."""

import re
from enum import IntEnum
from functools import lru_cache
from typing import Literal, NamedTuple

LOSS_WORDS = r"loss|cost|objective|err|mse|mae|nll|entropy|perplexity|(?<='s )(?:l[12]|huber)"
COUNTERS = "epoch|step|iter|batch|round|fold"

_WORD = re.compile(r"[a-z]+")
_NAME_START = re.compile(r"(?:([a-z]+) )?([\w/.-]*(?:'s \w*)?)$")
_SPLIT = re.compile(
    r"(?<![\w/])(?:train(?:ing)?|val(?:id\w*)?|test(?:ing)?|eval(?:uat\w+)?|dev)(?![\w/]|\.py)"
)
_HELD_OUT = re.compile(r"val(?!ue)|test|eval|h[eo]ldout|(?:dev|vld|te|tst)$")
_LOSS = re.compile(
    r"loss|^(cost|objective|err|m?error|r?mse|mae|nll|perplexity|l|huber)$|crossentropy"
)
_PLAIN = re.compile(
    r"(train(ing)?|trn?|val(id(ation)?)?|eval|test|dev|batch|step|iter|epoch|total|avg|average|mean"
    r"|running|final|current|loss(es)?)+"
)
_NOT_A_MEASUREMENT = re.compile(
    r"best|min|max|lowest|init(ial)?|start(ing)?|prev(ious)?|target|delta|scaler?|weights?"
    r"|coeff?|factor|lambda|alpha|tol(erance)?|threshold|every|interval|freq|time|patience"
    r"|num|size|dim|type|margin|gamma|beta|eps(ilon)?|smoothing|ratio|rate|std|lr|norm"
)
# Digits that count, unlike those of a name such as `valid_1` or `l2_loss`.
_AFTER_COUNTER = "|".join(rf"(?<={word}\d)|(?<={word}_\d)" for word in COUNTERS.split("|"))
_COUNTS = re.compile(rf"\d(?:(?<!\w\d)|{_AFTER_COUNTER})\d*")

Split = Literal["training", "validation", "test"]


class Rank(IntEnum):
    """How surely a series is the loss. The lowest rank is read."""

    LOSS = 0
    OTHER_LOSS = 1
    LIKE_A_LOSS = 2
    SUMMARY = 3
    UNNAMED = 4


class Label(NamedTuple):
    """What tells a series of numbers from the others in one log."""

    rank: Rank
    name: str
    split: Split = "training"
    asked: bool = False
    """Whether it is the metric that the user named."""
    per: Literal["", "bar", "step", "epoch"] = ""
    """What its lines count, which parts each step's loss from an epoch's mean of the same name."""
    process: int = 0
    """The rank that printed it, in a distributed run."""


Reading = tuple[Label, float]


def name_pattern(metric: str | None) -> str:
    """What matches the user's `metric`, however its words are joined, or else a loss's name."""
    if metric is None:
        return rf"(?:{LOSS_WORDS})[\w/.-]{{0,40}}+"
    return "[ _/-]".join(map(re.escape, re.split("[ _/-]", metric.lower())))


def without_counts(text: str) -> str:
    """The part of `text` that stays the same from step to step."""
    return _COUNTS.sub("", text)


@lru_cache(maxsize=1024)
def label_of(before: str, word: str, after: str = "", *, asked: bool = False) -> Label | None:
    """Name the number that follows `word`, in lower case; None if it is no loss.

    `before` runs from the line's last loss up to the word, and `after` from there to the number.
    If the user `asked` for the word, it must be a whole name.
    """
    found = _NAME_START.search(before)
    assert found  # The pattern matches the empty string.
    adjective, name = found[1] or "", found[2].lstrip("-./0123456789") + word
    words = _WORD.findall(name)
    if asked:
        if name != word:
            return None
        rank = Rank.LOSS
    elif is_setting(f"{adjective} {name}") or not any(map(_LOSS.search, words)):
        return None
    elif _PLAIN.fullmatch("".join(words)):
        rank = Rank.LOSS
        if _PLAIN.fullmatch(adjective) and not _HELD_OUT.match(adjective):
            name = f"{adjective} {name}"
    else:
        rank = Rank.OTHER_LOSS if "loss" in name else Rank.LIKE_A_LOSS
    if held_out := next(filter(_HELD_OUT.match, words), ""):
        return Label(rank, name, _split(held_out), asked)
    if "train" not in name and (held_out := held_out_word(f"{before} {after}")):
        return Label(rank, f"{held_out} {name}", _split(held_out), asked)
    if not asked and ("final" in name or name == "train/train_loss"):
        rank = Rank.SUMMARY
    return Label(rank, name, "training", asked)


@lru_cache(maxsize=1024)
def held_out_word(text: str) -> str:
    """The last split that `text` names, if it is one such as `test`, and not `train`."""
    splits = _SPLIT.findall(text)
    return splits[-1] if splits and not splits[-1].startswith("train") else ""


def is_setting(words: str) -> bool:
    """Whether these words name something other than a measurement, as `scale` does."""
    return any(map(_NOT_A_MEASUREMENT.fullmatch, _WORD.findall(words)))


def _split(word: str) -> Split:
    return "test" if word.startswith(("te", "tst")) else "validation"

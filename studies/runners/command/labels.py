"""Tells the training loss from the other numbers that a program prints, by the words around it."""

import re
from enum import IntEnum
from typing import NamedTuple

LOSS_WORDS = "loss|cost|objective|err|mse|mae|nll|entropy|perplexity"

_WORD = re.compile(r"[a-z]+")
_NAME_START = re.compile(r"(?:([a-z]+) )?([a-z_/.-]*)$")
_SPLIT = re.compile(
    r"(?<![\w/])(?:(train(?:ing)?)|val(?:id\w*)?|test(?:ing)?|eval\w*|dev)(?![\w/]|\.py)"
)
_HELD_OUT = re.compile(r"val(?!ue)|test|eval|dev(?![a-z])")
_OTHER_LOSS = re.compile(r"loss|^(cost|objective|err|error|r?mse|mae|nll|perplexity)$|crossentropy")
_PLAIN = re.compile(
    r"(train(ing)?|tr|batch|step|iter|epoch|total|avg|average|mean|running|final|current|loss)+"
)
_NOT_A_MEASUREMENT = re.compile(
    r"best|min|max|lowest|init(ial)?|start(ing)?|prev(ious)?|target|delta|scaler?|weights?"
    r"|coeff?|factor|lambda|alpha|tol(erance)?|threshold|every|interval|freq|time|patience"
)


class Rank(IntEnum):
    """How surely a series is the training loss. The lowest rank that was printed is read."""

    TRAINING_LOSS = 0
    OTHER_LOSS = 1
    LIKE_A_LOSS = 2
    HELD_OUT = 3
    UNNAMED = 4


class Label(NamedTuple):
    """The name of a series of numbers."""

    rank: Rank
    name: str


def label_of(before: str, word: str, after: str, *, exact: bool) -> Label | None:
    """Name the number printed after `word`, in lower case; None if it is no loss.

    `before` runs from the line's last loss up to the word, and `after` from there to the number.
    With `exact`, the user chose the word, so it must be a whole name.
    """
    found = _NAME_START.search(before)
    assert found  # The pattern matches the empty string.
    adjective, prefix = found[1] or "", found[2].lstrip("-./")
    held_out = _held_out_split(f"{before} {after}")
    if exact:
        return None if prefix else _label(Rank.TRAINING_LOSS, word, held_out)
    name = prefix + word
    words = _WORD.findall(name)
    if any(map(_NOT_A_MEASUREMENT.fullmatch, [adjective, *words])):
        return None
    if not any(map(_OTHER_LOSS.search, words)):
        return None
    if any(map(_HELD_OUT.match, words)):
        return Label(Rank.HELD_OUT, name)
    if _PLAIN.fullmatch("".join(words)):
        shown = f"{adjective} {name}" if _PLAIN.fullmatch(adjective) else name
        return _label(Rank.TRAINING_LOSS, shown, held_out)
    return _label(Rank.OTHER_LOSS if "loss" in name else Rank.LIKE_A_LOSS, name, held_out)


def _label(rank: Rank, name: str, held_out: str) -> Label:
    return Label(Rank.HELD_OUT, f"{held_out} {name}") if held_out else Label(rank, name)


def _held_out_split(words: str) -> str:
    """The last split named, if it is one such as `test`, and not `train`."""
    splits = [found[0] for found in _SPLIT.finditer(words)]
    return splits[-1] if splits and not splits[-1].startswith("train") else ""

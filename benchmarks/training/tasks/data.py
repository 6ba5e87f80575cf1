"""Data that comes with Python and scikit-learn, so that nothing is downloaded."""

import re
import sysconfig
from collections import Counter
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics
from typing import NamedTuple

import torch
from sklearn import datasets
from torch import Tensor

PACKAGES = ("asyncio", "email", "http", "importlib", "logging", "multiprocessing", "unittest")
CHARACTERS = 96


class Split(NamedTuple):
    """Columns of equal length, such as inputs and targets."""

    train: tuple[Tensor, ...]
    val: tuple[Tensor, ...]


def split(*columns: Tensor, train: int, val: int) -> Split:
    """Rows drawn at random, the same ones each time."""
    order = torch.randperm(len(columns[0]), generator=torch.Generator().manual_seed(0))
    return Split(
        tuple(column[order[val : val + train]] for column in columns),
        tuple(column[order[:val]] for column in columns),
    )


def manual() -> str:
    """Python's language reference."""
    return "\n".join(topics.values())


@cache
def source(package: str) -> str:
    folder = Path(sysconfig.get_path("stdlib"), package)
    return "\n".join(path.read_text("utf-8") for path in sorted(folder.glob("*.py")))


@cache
def source_lines() -> tuple[list[str], Tensor]:
    """Lines of five words or more, and the index of the package that each is from."""
    found = {
        line.strip(): label
        for label, package in enumerate(PACKAGES)
        for line in source(package).splitlines()
        if len(words(line)) >= 5
    }
    return list(found), torch.tensor(list(found.values()))


def words(text: str) -> list[str]:
    return re.findall("[a-z]+", text.lower())


def vocabulary(text: str, size: int) -> dict[str, int]:
    """Numbers for the commonest words. 0 is kept for all the others."""
    common = Counter(words(text)).most_common(size - 1)
    return {word: number for number, (word, _) in enumerate(common, 1)}


@cache
def next_characters(text: str, context: int) -> Split:
    """Windows of the text, and the same windows one character later."""
    codes = torch.tensor(list(re.sub(" +", " ", text).encode("ascii", "ignore")))
    windows = (codes - 31).clamp(0, CHARACTERS - 1).unfold(0, context + 1, context)
    return split(windows[:, :-1], windows[:, 1:], train=len(windows), val=256)


@cache
def digits() -> Split:
    """8 × 8 images and their labels. Most validation images are in other people's handwriting."""
    pixels, labels = map(torch.tensor, datasets.load_digits(return_X_y=True))
    images = pixels.float().view(-1, 1, 8, 8) / 16
    return Split((images[:1024], labels[:1024]), (images[1024:], labels[1024:]))


@cache
def photograph(name: str) -> Tensor:
    """`china.jpg` or `flower.jpg`, as rows × columns × colours from 0 to 1."""
    return torch.tensor(datasets.load_sample_image(name)) / 255


@cache
def patches(size: int) -> Split:
    """Squares cut from both photographs, colours first."""
    squares = torch.cat(
        [
            photograph(name).unfold(0, size, size).unfold(1, size, size).flatten(0, 1)
            for name in ("china.jpg", "flower.jpg")
        ]
    )
    return split(squares, train=len(squares), val=512)

"""LIBSVM text: on each line a label, then `index:value` pairs."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from halfstep.studies.data.arrays import matrix_table, sparse_table
from halfstep.studies.data.cells import number
from halfstep.studies.data.columns import Cells
from halfstep.studies.data.limits import MAX_SPARSE_COLUMNS, unreadable
from halfstep.studies.data.settings import ReadOptions
from halfstep.studies.data.table import Floats, Integers, SourceTable, quote
from halfstep.studies.data.text import Text

BATCH_CHARACTERS = 2**20

_START = re.compile(r"[^\s,;]+(?:\s+(?:qid|-?\d+):[^\s:,;]+){1,3}(?:\s+\S+:|\s*$)")
_PAIR = re.compile(r"[0-9]++:[^\s:]++")
_LINE = re.compile(rf"([^\s:,]++)(?:\s++qid:\d++)?((?:\s++{_PAIR.pattern})*+)")


def _content(text: Text, options: ReadOptions) -> Iterator[tuple[int, str]]:
    for count, line in text.lines(options.skip_rows or 0):
        if content := line.partition("#")[0].strip():
            yield count, content


def is_libsvm(text: Text, options: ReadOptions) -> bool:
    head = [line for _, line in islice(_content(text, options), 50)]
    paired = [line for line in head if re.search(r"[\s,;]", line)]
    return sum(bool(_START.match(line)) for line in paired) * 2 >= max(len(paired), 1)


def read_libsvm(text: Text, options: ReadOptions) -> SourceTable:
    numbers, labels, counts, parts = [], [], [], []
    batch: list[str] = []
    size = 0
    for count, line in _content(text, options):
        if not (match := _LINE.fullmatch(line)):
            raise unreadable(f"line {count}{_flaw(line)}")
        numbers.append(count)
        labels.append(match[1])
        counts.append(match[2].count(":"))
        batch.append(match[2])
        if (size := size + len(line)) > BATCH_CHARACTERS:
            parts.append(_pairs(batch))
            batch, size = [], 0
    indices, values = np.concatenate([*parts, _pairs(batch)]).T
    lines, rows = np.array(numbers), np.repeat(np.arange(len(numbers)), counts)
    _check(indices, values, rows, lines)
    first = int(indices.min(initial=1))
    shape = len(lines), int(indices.max(initial=0)) + 1 - first
    places = rows.astype(np.int32), indices.astype(np.int32) - first
    if shape[0] * shape[1] <= 2 * len(values):
        dense = np.zeros(shape)
        dense[places] = values
        table = matrix_table("libsvm", dense, Cells.of(labels), options, lines, first)
    else:
        from scipy.sparse import csr_array

        sparse = csr_array((values, places), shape=shape)
        table = sparse_table("libsvm", sparse, Cells.of(labels), options, lines)
    return replace(table, first_index=first)


def _pairs(batch: list[str]) -> Floats:
    words = " ".join(batch).replace(":", " ").split()
    try:
        return np.array(words, np.float64).reshape(-1, 2)
    except ValueError:
        return np.array([number(word, "point") for word in words]).reshape(-1, 2)


def _flaw(line: str) -> str:
    label, *pairs = line.split()
    if ":" in label or "," in label:
        return f" must start with one label; got {quote(label)}"
    wrong = next(pair for pair in pairs if not _PAIR.fullmatch(pair))
    return f": {quote(wrong)} is not `index:value`, with an index of 0 or more"


def _check(indices: Floats, values: Floats, rows: Integers, lines: Integers) -> None:
    def refuse(entry: int | np.integer, cause: str) -> Exception:
        return unreadable(f"line {lines[rows[entry]]}, index {indices[entry]:.15g}: {cause}")

    if (absurd := indices > MAX_SPARSE_COLUMNS).any():
        raise refuse(np.argmax(absurd), f"the limit for an index is {MAX_SPARSE_COLUMNS:,}")
    if (infinite := np.isinf(values)).any():
        raise refuse(np.argmax(infinite), "the value is not a finite number")
    keys = rows * (MAX_SPARSE_COLUMNS + 1) + indices
    if (np.diff(keys) <= 0).any():
        order = np.argsort(keys, kind="stable")
        if (twice := np.diff(keys[order]) == 0).any():
            raise refuse(order[np.argmax(twice)], "the line gives this index twice")

"""Random tables, written in random dialects, come back exactly."""

import csv
import gzip
import io
import random
from contextlib import suppress

import numpy as np
import pytest
from tables import read, rows_of, write_workbook

from halfstep.optimizers.errors import InputError
from halfstep.studies.data import delimited, describe, text

NAMES = ["size", "Größe", "net weight", "price (€)", "a,b", "temp °C", "x1", 'the "load"', "p;q"]
LABELS = ["red", "dark blue", "grün", "a, b", "c;d", 'the "one"', "café"]


def random_table(dice, rows):
    """Names, rows with None for a gap, and the matrix that they stand for."""
    makers = [
        lambda: dice.randint(-5000, 3_000_000),
        lambda: round(dice.gauss(0, 3000), 2),
        lambda: round(dice.uniform(1, 9), 3),
        lambda: dice.gauss(0, 1) * 10 ** dice.randint(-9, 9),
    ]
    columns = [[make() for _ in range(rows)] for make in dice.choices(makers, k=dice.randint(1, 4))]
    if dice.random() < 0.5:
        labels = dice.sample(LABELS, 2)
        columns.insert(dice.randint(0, len(columns)), [labels[row % 2] for row in range(rows)])
    # Its single decimal shows which mark the file uses.
    columns.append([row + dice.randint(0, 1) / 4 + 0.5 for row in range(rows)])
    table = [list(row) for row in zip(*columns, strict=True)]
    for _ in range(dice.randint(0, 2)):
        dice.choice(table[4:])[dice.randrange(len(columns))] = None
    expected = [
        [part for value in row for part in encoded(value, columns)]
        for row in table
        if None not in row
    ]
    return [*dice.sample(NAMES, len(columns) - 1), "y"], table, expected


def encoded(value, columns):
    if not isinstance(value, str):
        return [value]
    (labels,) = (sorted(set(column)) for column in columns if value in column)
    return [value == label for label in labels]


def spell(table, dice, plain=False):
    decimal, group = dice.choice([(".", ""), (",", ""), (".", ","), (",", "."), (",", "\xa0")])
    marks = str.maketrans({".": decimal, ",": "" if plain else group})
    gap = dice.choice(["", "NA", "?", "n/a", "NaN", "null"])
    return [
        [gap if v is None else v if isinstance(v, str) else f"{v:,}".translate(marks) for v in row]
        for row in table
    ]


def decorate(names, rows, dice):
    header = [dice.choice([str, str.upper, " {} ".format])(name) for name in names]
    lines = [header, *rows] if dice.random() < 0.8 else rows
    blank = [""] * dice.choice([0, len(names)])
    if dice.random() < 0.3:
        lines.insert(dice.randint(1, len(lines)), blank)
    if dice.random() < 0.3:
        lines = [["Results of the 2024 survey", *blank[1:]], *[blank] * dice.randint(0, 2), *lines]
    return [[*line, ""] for line in lines] if dice.random() < 0.2 else lines


def as_text(lines, dice, encodings):
    delimiter, end = dice.choice(",;\t|"), dice.choice(["\n", "\r\n", "\r"][: len(encodings)])
    quoting = dice.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    out = io.StringIO(newline="")
    out.write(f"sep={delimiter}{end}" * (dice.random() < 0.1))
    csv.writer(out, delimiter=delimiter, lineterminator=end, quoting=quoting).writerows(lines)
    content = out.getvalue().removesuffix(dice.choice(["", end])).encode(dice.choice(encodings))
    return gzip.compress(content) if dice.random() < 0.1 else content


def assert_read_back(path, names, expected):
    dataset = read(path)
    assert rows_of(dataset) == expected, path.read_bytes()[:1000]
    if not dataset.names[0].startswith("column"):
        assert {n.split("=")[0].casefold() for n in dataset.names} == {
            name.casefold() for name in names[:-1]
        }


@pytest.mark.parametrize("seed", range(10))
def test_delimited_text(saved, seed):
    dice = random.Random(seed)
    for _ in range(30):
        names, table, expected = random_table(dice, dice.randint(5, 30))
        lines = decorate(names, spell(table, dice), dice)
        content = as_text(lines, dice, ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
        assert_read_back(saved(content), names, expected)


def test_aligned_text(saved):
    dice = random.Random(0)
    for _ in range(100):
        names, table, expected = random_table(dice, dice.randint(5, 30))
        names = [f"v{index}" for index in range(len(names))]
        pad = dice.choice([str.ljust, str.rjust])
        rows = [[c.replace('"', "") or "NA" for c in row] for row in spell(table, dice)]
        quoted = ([f'"{c}"' if " " in c else c for c in row] for row in [names, *rows])
        width = dice.choice([0, 26])
        content = "\n".join(" ".join(pad(cell, width) for cell in row) for row in quoted)
        assert_read_back(saved(content), names, expected)


def test_workbooks(tmp_path):
    dice = random.Random(0)
    for _ in range(40):
        names, table, expected = random_table(dice, dice.randint(5, 30))
        lines = decorate(names, dice.choice([table, spell(table, dice)]), dice)
        # openpyxl writes 16 digits.
        found = rows_of(read(write_workbook(tmp_path / "book", Data=lines)))
        np.testing.assert_allclose(found, expected, rtol=1e-15)


@pytest.fixture
def in_blocks(monkeypatch):
    """Cuts small files into many blocks, as large ones are."""
    monkeypatch.setattr(text, "BLOCK_BYTES", 100)


def test_large_files(saved, in_blocks):
    dice = random.Random(0)
    for _ in range(40):
        names, table, expected = random_table(dice, dice.randint(200, 700))
        lines = decorate(names, spell(table, dice, plain=dice.random() < 0.8), dice)
        assert_read_back(saved(as_text(lines, dice, ["utf-8", "utf-8-sig"])), names, expected)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("oops,1.5", "line 2002, column 'x': 'oops'"),
        ("inf,1.5", "line 2002, column 'x': the value is infinite"),
        ("1,2,3", "line 2002 has 3 cells"),
    ],
)
def test_a_fault_far_down_a_large_file(saved, in_blocks, line, message):
    rows = "".join(f"{row / 4},{row % 7}\n" for row in range(2000))
    with pytest.raises(InputError, match=message):
        read(saved(f"x,y\n{rows}{line}\n{rows}"))


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_irregular_rows_far_down_keep_the_values_and_line_numbers(saved, in_blocks, end):
    dice = random.Random(0)
    lines, expected, gaps = ["x;note;y"], [], []
    for row in range(1500):
        late = row > 450
        if late and dice.random() < 0.1:
            lines.append(dice.choice(["", ";;", "  ", "# a remark"]))
        x = dice.choice([row, row + 0.5, 1000 * row + 0.25, None]) if late else row
        if x is None:
            gaps.append(len(lines) + 1)
        else:
            expected.append([x, row % 7])
        note = dice.choice(["plain", '"two\nlines"', ' "a;b"']) if late else "plain"
        cell = "NA" if x is None else f"{x:,}".translate(str.maketrans(",.", ".,")) if late else x
        lines += f"{cell};{note};{row % 7}{';' * (row % 500 == 499)}".split("\n")
    dataset = read(saved(end.join([*lines, "", "Source: a survey"])), drop="note")
    assert rows_of(dataset) == expected
    assert dataset.report["dropped_rows"][0]["lines"] == gaps


def test_a_large_file_whose_only_accent_is_far_down(saved, in_blocks):
    rows = "".join(f"{'café' if row > 900 else 'bar'},{row % 7}\n" for row in range(1000))
    assert read(saved(f"c,y\n{rows}".encode("cp1252"))).names == ["c=bar", "c=café"]


def test_a_large_file_whose_first_rows_are_its_longest(saved, in_blocks):
    rows = [[row / 7 if row < 200 else row % 9, row % 5, row % 3] for row in range(5000)]
    path = saved("a,y,b\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    assert rows_of(read(path, target="y")) == [[a, b, y] for a, y, b in rows]
    assert rows_of(read(path, target="a")) == [[y, b, a] for a, y, b in rows]


def test_a_large_file_with_ids_and_gaps(saved, monkeypatch):
    rows = "".join(f"u{row},{row / 4 if row % 900 else 'NA'},{row % 7}\n" for row in range(3000))
    path = saved(f"user,x,y\n{rows}\n\n")
    general = read(path)
    monkeypatch.setattr(delimited, "LARGE_BYTES", 0)
    assert (rows_of(read(path)), read(path).report) == (rows_of(general), general.report)


def test_any_text_is_read_or_refused_with_a_message(saved):
    dice, outcomes = random.Random(0), 0
    pieces = [
        *',,;;\t  "#:|-.\n\n\n\n\r\0',
        "1",
        "2.5",
        "0",
        "x",
        "NA",
        "1:2",
        "sep=",
        "Total",
        "²",
    ]
    for _ in range(3000):
        path = saved("".join(dice.choices(pieces, k=dice.randint(1, 40))))
        options = dice.choice([{}, {}, {"header": True}, {"header": False}, {"skip_rows": 1}])
        with suppress(InputError):
            describe(path).model_dump_json()
            outcomes += np.isfinite(read(path, **options).features).all()
    assert outcomes

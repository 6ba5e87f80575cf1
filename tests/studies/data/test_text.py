"""Text files as people save and type them."""

import gzip

import pytest
from tables import read, rows_of

from halfstep.optimizers.errors import InputError
from halfstep.studies.data import describe

CLEAN = "x,y\n1.5,2\n-3,5\n1234.25,4\n"
ROWS = [[1.5, 2], [-3, 5], [1234.25, 4]]

SAME = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": ("Größe in µm\n" + CLEAN).encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "decimal commas": "x;y\n1,5;2\n-3;5\n1.234,25;4\n",
    "spaces between thousands": "x;y\n1,5;2\n−3;5\n1\u202f234,25;4\n",
    "apostrophes between thousands": "x;y\n1.5;2\n-3;5\n1'234.25;4\n",
    "accounting": 'x,y\n$1.50,2\n($3.00),5\n"$1,234.25",4\n',
    "percentages": "x,y\n150%,2\n-300%,5\n123425%,4\n",
    "fortran": "x y\n0.15D+01 2\n-0.3D+01 5\n0.123425D+04 4\n",
    "sep line": "sep=|\n" + CLEAN.replace(",", "|"),
    "padded title": "Results,\n,\n" + CLEAN,
    "title with a comma": "Sales, 2024\n" + CLEAN,
    "details": "Exported,2024-01-01\nSamples:,3\n\n" + CLEAN,
    "comments": "# made by hand\nx,y\n1.5,2\n# a second day\n-3,5\n1234.25,4\n",
    "header in a comment": "# " + CLEAN.replace(",", " "),
    "units": CLEAN.replace("y\n", "y\nkg,[m/s]\n"),
    "empty rows": "\nx,y\n\n1.5,2\n,\n-3,5\n  \n1234.25,4\n,\n",
    "trailing separators": "x,y\n1.5,2,\n-3,5\n1234.25,4,,\n",
    "spaces and case": ' X , " Y "\n 1.5 , 2\n-3, "5"\n1234.25, 4',
    "aligned": "My data set\n      x  y\n    1.5  2\n     -3  5\n1234.25  4\n",
    "aligned names with spaces": "x in cm  y\n1.5  2\n-3  5\n1234.25  4\n",
    "markdown": "| x | y |\n|---|---|\n| 1.5 | 2 |\n| -3 | 5 |\n| 1234.25 | 4 |\n",
    "totals": CLEAN + "Total,11\n",
    "footnote": CLEAN + "\nSource: a survey, by post\n",
    "row index": ",x,y\n7,1.5,2\n0,-3,5\n3,1234.25,4\n",
}


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_ways_of_saving_give_the_clean_table(saved, content):
    assert rows_of(read(saved(content), target="y")) == ROWS


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("6,29;-6,61\n1,5;2\n", ["column 1"], [[6.29, -6.61], [1.5, 2]]),
        ("1,5 2,5\n3,5 4\n", ["column 1"], [[1.5, 2.5], [3.5, 4]]),
        ("0,1\n0.5,2.5\n", ["column 1"], [[0, 1], [0.5, 2.5]]),
        ("M,1\nF,2\nM,4\n", ["column 1=F", "column 1=M"], [[0, 1, 1], [1, 0, 2], [0, 1, 4]]),
        ("0,1,2\n.5,.25,1\n.1,.7,3.5\n", ["0", "1"], [[0.5, 0.25, 1], [0.1, 0.7, 3.5]]),
        ("1990,2000,2005\n1,2,7\n3,5,4\n", ["1990", "2000"], [[1, 2, 7], [3, 5, 4]]),
        ("2024-01-31,2024-02-29\n1,2\n3,5\n", ["2024-01-31"], [[1, 2], [3, 5]]),
        ("2019,2020\n1,2\n3,5\n", ["2019"], [[1, 2], [3, 5]]),
        ("Mass, kg;Size, m\n7,5;1,8\n6,1;1,7\n", ["Mass, kg"], [[7.5, 1.8], [6.1, 1.7]]),
        ("Rows:,3\nc,y\na,2\nb,5\na,4\n", ["c=a", "c=b"], [[1, 0, 2], [0, 1, 5], [1, 0, 4]]),
        ("a,b\nu,p\nv,q\nu,q\n", ["a=u", "a=v"], [[1, 0, -1], [0, 1, 1], [1, 0, 1]]),
        (
            '"x" "y"\n' + "".join(f'"{n}" {n / 2} {n % 3}\n' for n in range(1, 7)),
            ["x"],
            [[n / 2, n % 3] for n in range(1, 7)],
        ),
    ],
)
def test_the_header_is_told_from_the_data(saved, content, names, rows):
    dataset = read(saved(content))
    assert (dataset.names, rows_of(dataset)) == (names, rows)


def test_a_header_that_could_be_data_is_said_to_be_one(saved):
    path = saved("0,1,2,3,4\n5,3,8,1,2\n7,7,0,2,9\n")
    note = "Took line 1, '0, 1, 2, 3, 4', for the header; if it is data, set `header` to false."
    assert note in read(path).notes
    assert describe(path).notes == [note]
    assert note not in read(path, header=True).notes
    assert len(read(path, header=False).target) == 3
    assert describe(saved(CLEAN)).notes == []


def test_options_overrule_what_is_worked_out(saved):
    path = saved("9;9\n1;2\n3;5\n4;4\n")
    assert read(path, skip_rows=1, header=True).names == ["1"]
    assert rows_of(read(path, skip_rows=2, delimiter="semicolon")) == [[3, 5], [4, 4]]
    assert len(read(saved("2019,2020\n1,2\n3,5\n"), header=False).target) == 3


def test_a_last_row_of_sums_is_left_out_whatever_its_label(saved):
    dataset = read(saved("x,y\n1,2\n3,5\n4,4\n2,7\n10,18\n"))
    assert len(dataset.target) == 4
    assert "Left out line 6: totals of the rows above." in dataset.notes


def test_a_category_called_average_is_no_total(saved):
    assert len(read(saved("c,y\ngood,1\naverage,2\ngood,4\naverage,3\n")).target) == 4


@pytest.mark.parametrize("content", ['x,y\n"1,234",1\n"2,500",2\n', "x;y\n1,234;1\n2,500;2\n"])
def test_a_number_with_two_readings_needs_an_option(saved, content):
    with pytest.raises(InputError, match=r"line 2, column 'x': '1,234' .* 1234 or 1\.234"):
        read(saved(content))
    assert rows_of(read(saved(content), decimal="point")) == [[1234, 1], [2500, 2]]
    assert rows_of(read(saved(content), decimal="comma")) == [[1.234, 1], [2.5, 2]]


@pytest.mark.parametrize(
    ("content", "first"),
    [
        ("x;y\n1,234;0,5\n2,500;2\n", 1.234),
        ("x;y\n1,234;0.5\n2,500;2\n", 1234),
        ("x;y\n1.234;0,5\n2.500;2\n", 1234),
        ("x,y\n1.234,1\n25,2\n", 1.234),
        ('x,y\n"$508,909",1\n"$95,000",2\n', 508909),
        ("x\ty\n1.234\t1\n2.500\t2\n", 1.234),
    ],
)
def test_the_rest_of_the_table_settles_the_decimal_mark(saved, content, first):
    assert read(saved(content)).features[0, 0] == first


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        (" \n\n", "the file is empty"),
        ("x,y\n", "no rows of data below line 1"),
        ("x\n1\n2\n", "one column"),
        ("x,y\n1,2\n", "at least 2 complete rows"),
        ("x,y\n1,5\n2,5\n", "'y' is constant"),
        ("x;y\n1.234;1\n2.500;2\n", "line 2, column 'x': '1.234' can be read as"),
        ("x\ty\n987\t1\n2.500\t2\n", "line 3, column 'x': '2.500' can be read as"),
        ("x;y\n1.5;1\n2.25;2\n3,5;4\n", "line 4, column 'x': '3,5' does not fit"),
        ("x,y\nabc,2\n3,4\n5,7\n", "line 2, column 'x': 'abc' is not a finite number"),
        ("x,y\n1,2\n\n3,abc\n", "line 4, column 'y': 'abc'"),
        ("1.2,abc\n3,4\n5,7\n", "line 1, column 'column 2': 'abc'"),
        ("x,c\nabc,bird\n1,cat\n2,dog\n3,cat\n", "line 2, column 'x': 'abc'"),
        ("x,y\n1,1\n2,2\nlow,3\nlow,4\nlow,5\nlow,6\nlow,7\nlow,8\nlow,9\n", "line 4, column 'x'"),
        ("x,y\n1 kg,2\n3 kg,5\n1 kg,1\n", "line 2, column 'x': '1 kg'"),
        ("x,y\n1,2\n7,3\ntrue,5\n", "line 4, column 'x': 'true'"),
        ("x,y\n10%,2\n0,3\n30,5\n", "line 4, column 'x': other values .* percentages"),
        ("x,y\n1,2\n1_000,5\n", "line 3, column 'x': '1_000'"),
        ("x,y\n1,2\ninf,5\n", "line 3, column 'x': 'inf'"),
        ("x,y\n1,2\n3,5\nx,y\n4,4\n", "line 4, column 'y': 'y'"),
        ("a,b,y\n1,2\n3,4,5\n6,7,8\n", "line 2 has 2 cells, not 3: column 3 is absent"),
        ("x,y\n1,2\n1,234,5\n3,4\n", "line 3 has 3 cells, not 2: column 3 holds '5'"),
        ("x,y\n1,234,5\n2,345,6\n3,456,8\n", "line 1 has 2 cells, not 3"),
        ("x,y\n1,2\n3,5\n4,4\n5 6\n", "line 5 has 1 cell"),
        ("c,y\nab,2\nba,5\nab,4\nba;6\n", "line 5 has 1 cell"),
        ("c,y\nab,2\nba,5\nab,4\nabc\n", "line 5 has 1 cell"),
        ('x,y,note\n1,2,"a\n3,4,b\n5,7,c\n', "line 2 opens a quote"),
        ("My own data\n1 2\n3 5\n4 4\n", "set `skip_rows` to 1"),
        (bytes(range(256)) * 4, "no known format"),
        ('[{"x": 1, "y": 2}]', "the file is JSON"),
    ],
)
def test_bad_input_gets_its_place_and_cause(saved, content, message):
    with pytest.raises(InputError, match=message):
        read(saved(content))


def test_lines_are_counted_past_cells_with_line_breaks(saved):
    with pytest.raises(InputError, match="line 4, column 'x'"):
        read(saved('x,note,y\n1,"two\nlines",2\noops,b,3\n4,c,5\n'))


def test_a_fault_that_an_option_settles_does_not_bar_an_upload(saved):
    info = describe(saved("x,z,y\n1,2,3\n4,oops,6\n7,8,8\n"))
    assert [column.kind for column in info.columns] == ["number", "unreadable", "number"]
    assert "line 3, column 'z'" in info.faults[0]
    assert "skip_rows" in describe(saved("Some long preamble\n1 2\n3 5\n4 4\n")).faults[0]

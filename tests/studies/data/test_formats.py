"""Workbooks, Parquet, NumPy, LIBSVM and objects in memory, whole, damaged and too large."""

import datetime
import gzip
import io
import random
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy import sparse
from tables import read, rows_of, write_workbook

from halfstep.optimizers.errors import InputError
from halfstep.studies.data import describe, limits

X = np.array([[1.234, 0.0], [-2.0, 5.0], [0.5, 7.0]])
Y = np.array([3.0, 1.0, 8.0])
ROWS = np.column_stack([X, Y]).tolist()
FRAME = pd.DataFrame(ROWS, columns=["a", "b", "y"])

WRITERS = {
    "npy": lambda file: np.save(file, ROWS),
    "npy with names": lambda file: np.save(file, FRAME.to_records(index=False)),
    "npz": lambda file: np.savez(file, y=Y, X=X, note=np.zeros(2)),
    "npz unnamed": lambda file: np.savez_compressed(file, X, Y),
    "npz of columns": lambda file: np.savez(file, **FRAME),
    "parquet": lambda file: FRAME.set_axis([9, 4, 6]).to_parquet(file),
    "xlsx": lambda file: FRAME.to_excel(file, startrow=2, startcol=1, engine="openpyxl"),
    "libsvm": lambda file: file.write(b"3 1:1.234 # one\r\n1 qid:2 2:5 1:-2\n\n8 1:.5 2:7 \n"),
    "gzip": lambda file: file.write(gzip.compress(FRAME.to_csv().encode())),
}


def written(name):
    WRITERS[name](file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_is_told_by_its_content(saved, name):
    dataset = read(saved(written(name)))
    assert rows_of(dataset) == ROWS
    assert dataset.features.flags.c_contiguous


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_file_gets_a_message_without_its_path(saved, name):
    whole, dice, messages = written(name), random.Random(0), []
    for attempt in range(40):
        content = bytearray(whole[: dice.randrange(len(whole))] if attempt % 2 else whole)
        if not attempt % 2:
            content[dice.randrange(len(content))] = dice.randrange(256)
        path = saved(bytes(content))
        try:
            read(path)
        except InputError as error:
            messages.append(str(error))
    assert messages
    assert path.parent.name not in "".join(messages)


def test_an_absent_file_is_not_named(tmp_path):
    with pytest.raises(
        InputError, match=r"^dataset: the file cannot be read: No such file \w+ \w+$"
    ):
        read(tmp_path / "secret")


@pytest.mark.parametrize(
    "source",
    [
        np.array(ROWS),
        ROWS,
        (X, Y),
        (X.tolist(), Y[:, None]),
        (FRAME[["a", "b"]], FRAME["y"]),
        (sparse.coo_matrix(X), Y),
        FRAME,
        FRAME.astype(object),
        FRAME.convert_dtypes(),
        pa.Table.from_pandas(FRAME),
        FRAME.to_dict("list"),
        np.ma.masked_equal([*ROWS, [-1, 1, 1]], -1),
    ],
)
def test_objects_in_memory(source):
    assert rows_of(read(source)) == ROWS


def test_the_callers_arrays_are_left_alone():
    dense, thin, target = X.copy(), sparse.csr_array(X), Y.copy()
    assert rows_of(read(dense, target=1)) == X[:, ::-1].tolist()
    for features in (dense, thin):
        assert not np.shares_memory(read((features, target), standardize=True).target, target)
    assert np.shares_memory(read((dense, target)).features, dense)
    assert dense.flags.writeable
    assert dense.tolist() == thin.toarray().tolist() == X.tolist()


def test_typed_columns_read_alike_in_a_frame_parquet_and_a_workbook(tmp_path):
    frame = pd.DataFrame(
        {
            "when": pd.date_range("2024-01-01", periods=5),
            "kind": pd.Categorical(["b", "a", None, "b", "a"], ["unused", "b", "a"]),
            "flag": [True, False, True, True, False],
            "count": pd.array([1, 2, 3, None, 5], "Int64"),
            "y": [0.5, 1.5, 2.5, 3.5, 4.125],
        }
    )
    frame.to_parquet(tmp_path / "t.parquet", row_group_size=2)
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    for source in (frame, tmp_path / "t.parquet", tmp_path / "t.xlsx"):
        assert rows_of(read(source)) == [[0, 1, 1, 1, 0.5], [1, 0, 0, 2, 1.5], [1, 0, 0, 5, 4.125]]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ((X, Y[:2]), "differ in length"),
        (Y, "must have rows and columns"),
        (X * 1j, "complex"),
        ([[1, 2], [3]], "cannot be made an array"),
        (pd.DataFrame(), "empty"),
        ((X + np.array([0, np.inf]), Y), "row 1, column 'column 2': the value is infinite"),
        (sparse.csr_array(X), "needs its target"),
    ],
)
def test_bad_objects(source, message):
    with pytest.raises(InputError, match=message):
        read(source)


def test_a_workbook_is_read_at_its_table(tmp_path):
    data = [[], ["Report"], [None, "x", "y"], [None, "2,5", 1], [None, 1.234, 2], [None, None, 3]]
    notes = [["Made on", datetime.date(2024, 1, 1)]]
    path = write_workbook(tmp_path / "b", Notes=notes, Data=data, Old=[[7, 8], [9, 1]])
    dataset = read(path, sheet="data")
    assert rows_of(dataset) == [[2.5, 1], [1.234, 2]]
    assert "Left out row 6: no value in 'x'." in dataset.notes
    assert "Read the sheet 'Data'" in describe(path).notes[0]
    with pytest.raises(InputError, match="sheet: unknown sheet 'Dta'"):
        read(path, sheet="Dta")


def test_true_numbers_in_a_sheet_do_not_settle_how_its_text_is_read(tmp_path):
    path = write_workbook(tmp_path / "b", Data=[["x", "y"], ["1,234", 0.5], ["2,500", 1.5]])
    with pytest.raises(InputError, match="row 2, column 'x': '1,234' can be read as"):
        read(path)


def test_a_sheets_numbers_show_as_written_among_words_and_in_the_header(tmp_path):
    rows = [["x", 0.5, "y"], [171.01, 1, 2], ["oops", 2, 3], [-0.25, 4, 1], [3, 5, 7]]
    path = write_workbook(tmp_path / "b", Data=rows)
    info = describe(path)
    assert [row[0] for row in info.preview] == ["171.01", "oops", "-0.25", "3"]
    assert info.columns[1].name == "0.5"
    assert "x=171.01" in read(path, categorical="x").names


def test_sparse_libsvm_stays_sparse(saved):
    path = saved("+1 0:2 9:1\n-1 4:3\n-1\n+1 4:nan\n")
    dataset = read(path, "binary")
    assert sparse.issparse(dataset.features)
    assert (dataset.features.shape, dataset.names[9]) == ((3, 10), "column 9")
    assert rows_of(read(path, features=[0, 9])) == [[2, 1, 1], [0, 0, -1], [0, 0, -1], [0, 0, 1]]
    assert read(path, drop="4").features.shape == (4, 9)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 2:x", "line 3, index 2: the value is not a finite number"),
        ("1 2:1 1:1 2:3", "line 3, index 2: the line gives this index twice"),
        ("1 2:1 3", "line 3: '3' is not `index:value`"),
        ("1 -2:1", "line 3: '-2:1' is not"),
        ("2:1 3:1", "line 3 must start with one label"),
        ("oops 2:1", "line 3, column 'label': 'oops'"),
    ],
)
def test_bad_libsvm(saved, line, message):
    with pytest.raises(InputError, match=message):
        read(saved(f"1 1:1\n0 2:1\n{line}\n"))


def test_pickles_are_never_loaded(saved):
    np.save(file := io.BytesIO(), np.array([{}, {}]))
    with pytest.raises(InputError, match="pickled"):
        read(saved(file.getvalue()))


def huge_header():
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**7, 10**6)}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    return file.getvalue()


def far_cell():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(file := io.BytesIO())
    return file.getvalue()


def zip_bomb():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("X.npy", bytes(2**25))
    return file.getvalue()


def parquet_bomb():
    pq.write_table(pa.table({"x": pa.nulls(limits.MAX_CELLS + 1)}), file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "make",
    [
        lambda: b"1 1:1\n0 99999999999999:1\n",
        lambda: gzip.compress(b"0,0\n" * 2**18) * 64,
        lambda: b"0,0\n" * (2**22 + 1),
        huge_header,
        far_cell,
        zip_bomb,
        parquet_bomb,
    ],
)
def test_files_past_a_limit_are_refused_in_little_memory(saved, monkeypatch, make):
    monkeypatch.setattr(limits, "MAX_BYTES", 2**24)
    path = saved(make())
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="limit"):
            describe(path)
        assert tracemalloc.get_traced_memory()[1] < 2**23
    finally:
        tracemalloc.stop()

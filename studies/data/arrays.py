"""Arrays and data frames, in memory or in NumPy's files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from halfstep.studies.data.columns import Cells, ColumnReader, Raw
from halfstep.studies.data.grid import Grid
from halfstep.studies.data.layout import Layout
from halfstep.studies.data.limits import MAX_SPARSE_COLUMNS, check_bytes, check_shape, unreadable
from halfstep.studies.data.settings import ReadOptions
from halfstep.studies.data.table import Column, Floats, Integers, SourceTable, listing, quote, tidy

_PAIRS = [("x", "y"), ("data", "target"), ("features", "labels"), ("x_train", "y_train")]


def read_memory(source: Any, options: ReadOptions) -> SourceTable:
    """Read an array, an (X, y) pair, a data frame, or a mapping from names to columns."""
    if isinstance(source, tuple) and len(source) == 2:
        return _pair("arrays", source[0], source[1], options)
    if (columns := _named(source)) is not None:
        return named_table("frame", *columns, options)
    return _single("array", source, options)


def read_npy(stream: IO[bytes], options: ReadOptions) -> SourceTable:
    return _single("npy", load_array(stream), options)


def read_npz(arrays: Mapping[str, NDArray[Any]], options: ReadOptions) -> SourceTable:
    if len(arrays) == 1:
        return _single("npz", next(iter(arrays.values())), options)
    known = {name.lower(): array for name, array in arrays.items()}
    if "indptr" in known:
        raise unreadable("the file holds a sparse matrix but no target; save both as LIBSVM text")
    if all(array.ndim == 1 for array in arrays.values()):
        return named_table("npz", list(arrays), list(map(raw_column, arrays.values())), options)
    by_size = tuple(sorted(known, key=lambda name: -known[name].size))
    for features, target in [*_PAIRS, by_size] if len(known) == 2 else _PAIRS:
        if features in known and target in known:
            name = next(name for name in arrays if name.lower() == target)
            return _pair("npz", known[features], known[target], options, name)
    names = listing(map(quote, arrays))
    raise unreadable(f"name the arrays of features and target X and y; the file holds {names}")


def load_array(stream: IO[bytes]) -> NDArray[Any]:
    """Read one `.npy` array, once its header shows that it is plain and within the limits."""
    npy = np.lib.format
    old = npy.read_magic(stream) == (1, 0)
    shape, _, dtype = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(stream)
    if dtype.hasobject:
        raise unreadable("the file holds pickled objects, which could run code; save plain arrays")
    cells = int(np.prod(shape, dtype=object))
    check_bytes(cells * dtype.itemsize, "the array")
    check_shape(cells, 1)
    stream.seek(0)
    return npy.read_array(stream, allow_pickle=False)


def _named(source: Any) -> tuple[list[str], list[Raw]] | None:
    """The names and columns of anything that has named columns."""
    if isinstance(source, Mapping):
        names, columns = list(source), list(source.values())
    elif hasattr(source, "column_names"):
        names, columns = source.column_names, source.columns
    elif hasattr(source, "columns") and hasattr(source, "iloc"):
        names = list(source.columns)
        columns = [source.iloc[:, index] for index in range(len(names))]
    elif hasattr(source, "columns") or getattr(getattr(source, "dtype", None), "names", None):
        names = list(source.columns if hasattr(source, "columns") else source.dtype.names)
        columns = [source[name] for name in names]
    else:
        return None
    return [str(name) for name in names], [raw_column(column) for column in columns]


def raw_column(column: Any) -> Raw:
    values = _array(column)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise unreadable(f"a column must have one value a row; got the shape {values.shape}")
    if values.dtype.kind in "biuf":
        return values.astype(np.float64, copy=False)
    if values.dtype.kind == "c":
        raise unreadable("the data holds complex numbers; only real ones can be used")
    if values.dtype.kind in "mM":
        return Column("", "date", np.full(len(values), np.nan), why="it holds dates or times")
    return Cells.of([cell_text(value) for value in values.tolist()])


def cell_text(value: object) -> str:
    """A typed value as text.

    2.5 becomes `25e-0001`, which says nothing of others' decimal mark, and which `tidy` turns back.
    """
    if isinstance(value, float | Decimal):
        digits, _, exponent = repr(float(value)).removesuffix(".0").partition("e")
        whole, _, fraction = digits.partition(".")
        power = int(exponent or 0) - len(fraction)
        return f"{whole}{fraction}e{power:+05d}" if power else whole + fraction
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "" if value is None else str(value)


def _array(source: Any) -> NDArray[Any]:
    if np.ma.isMaskedArray(source):
        kind = float if source.dtype.kind in "biuf" else object
        return np.ma.filled(source.astype(kind), np.nan)
    try:
        return np.asarray(source)
    except (ValueError, TypeError, RuntimeError) as error:
        raise unreadable(f"the data cannot be made an array: {error}") from None


def _length(raw: Raw) -> int:
    if isinstance(raw, Cells):
        return len(raw.codes)
    return len(raw.values if isinstance(raw, Column) else raw)


def _rows(raws: Sequence[Raw], *more: int) -> Integers:
    lengths = sorted({*map(_length, raws), *more})
    if len(lengths) > 1:
        raise unreadable(f"the columns differ in length: {listing(map(str, lengths))} rows")
    if not lengths or lengths == [0]:
        raise unreadable("the table is empty")
    return np.arange(1, lengths[0] + 1)


def named_table(
    format: str, names: list[str], raws: list[Raw], options: ReadOptions
) -> SourceTable:
    lines = _rows(raws)
    check_shape(len(lines), len(names))
    layout = Layout(len(names), 1, [tidy(name) for name in names])
    return Grid(format, options).table(layout, raws, lines)


def _single(format: str, source: Any, options: ReadOptions) -> SourceTable:
    if hasattr(source, "tocsr"):
        raise unreadable("a sparse matrix needs its target beside it: pass the pair (X, y)")
    if (columns := _named(source)) is not None:
        return named_table(format, *columns, options)
    if (matrix := _array(source)).ndim != 2:
        raise unreadable(f"a table must have rows and columns; got the shape {matrix.shape}")
    return matrix_table(format, matrix, None, options)


def _pair(
    format: str, features: Any, target: Any, options: ReadOptions, name: str = "y"
) -> SourceTable:
    labels = raw_column(target)
    if hasattr(features, "tocsr"):
        return sparse_table(format, features, labels, options, name=name)
    if (columns := _named(features)) is not None:
        while name in columns[0]:
            name += "_"
        table = named_table(format, [*columns[0], name], [*columns[1], labels], options)
        return replace(table, labelled=True)
    matrix = np.atleast_1d(_array(features))
    matrix = matrix.reshape(len(matrix), int(np.prod(matrix.shape[1:])))
    return matrix_table(format, matrix, labels, options, name=name)


def matrix_table(
    format: str,
    matrix: NDArray[Any],
    target: Raw | None,
    options: ReadOptions,
    lines: Integers | None = None,
    first: int = 1,
    name: str = "label",
) -> SourceTable:
    """A matrix whose columns are all meant as data. `lines` are given for a text file."""
    check_shape(*matrix.shape)
    names = [f"column {index + first}" for index in range(matrix.shape[1])]
    storage = None if options.missing or options.categorical else _finite(matrix)
    raws: list[Raw]
    if storage is None:
        raws = [raw_column(column) for column in np.asfortranarray(matrix).T]
    else:
        raws = [Column("", "number", values, place=at) for at, values in enumerate(storage.T)]
    if target is not None:
        names, raws = [*names, name], [*raws, target]
    table = _plain(format, names, raws, options, lines)
    return replace(table, labelled=target is not None, storage=storage)


def _finite(matrix: NDArray[Any]) -> Floats | None:
    """A read-only view, as the matrix may be the caller's, if it holds only finite numbers."""
    if matrix.dtype.kind not in "biuf" or not np.isfinite(matrix).all():
        return None
    view = np.ascontiguousarray(matrix, np.float64).view()
    view.flags.writeable = False
    return view


def sparse_table(
    format: str,
    matrix: Any,
    target: Raw,
    options: ReadOptions,
    lines: Integers | None = None,
    name: str = "label",
) -> SourceTable:
    from scipy.sparse import csr_array

    _rows([target], matrix.shape[0])
    if matrix.ndim != 2 or matrix.shape[1] > MAX_SPARSE_COLUMNS + 1 or matrix.dtype.kind == "c":
        raise unreadable(f"a sparse matrix must be real, with up to {MAX_SPARSE_COLUMNS:,} columns")
    sparse = csr_array(matrix, dtype=np.float64, copy=lines is None)
    sparse.sum_duplicates()
    if (infinite := np.isinf(sparse.data)).any():
        entry = np.argmax(infinite)
        row = np.searchsorted(sparse.indptr, entry, side="right")
        raise unreadable(f"row {row}, column {sparse.indices[entry] + 1}: the value is infinite")
    return replace(_plain(format, [name], [target], options, lines), labelled=True, sparse=sparse)


def _plain(
    format: str, names: list[str], raws: list[Raw], options: ReadOptions, lines: Integers | None
) -> SourceTable:
    table = (
        SourceTable(format, [], _rows(raws))
        if lines is None
        else SourceTable(format, [], lines, "line")
    )
    reader = ColumnReader(options, table.lines, table.unit, marks=frozenset({"point"}))
    return replace(table, columns=reader.read(names, raws))

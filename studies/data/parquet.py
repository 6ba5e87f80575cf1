"""Parquet files, and Arrow's columns."""

from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from halfstep.studies.data.arrays import cell_text, named_table
from halfstep.studies.data.columns import Cells, Raw
from halfstep.studies.data.limits import check_bytes, check_shape
from halfstep.studies.data.settings import ReadOptions
from halfstep.studies.data.table import Column, Table


def read_parquet(stream: IO[bytes], options: ReadOptions) -> Table:
    metadata = pq.read_metadata(stream)
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    check_shape(max(metadata.num_rows, sum(g.num_rows for g in groups)), metadata.num_columns)
    check_bytes(sum(group.total_byte_size for group in groups), "the unpacked file")
    schema = metadata.schema.to_arrow_schema()
    flat = [field.name for field in schema if not pa.types.is_nested(field.type)]
    # As dictionaries, texts that repeat take their memory once.
    file = pq.ParquetFile(stream, metadata=metadata, read_dictionary=flat)
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    names = [name for name in schema.names if name not in index or not name.startswith("__")]
    unused = np.full(metadata.num_rows, np.nan)
    raws = [
        _raw(file.read([name]).column(0))
        if name in flat
        else Column(name, "text", unused, why="it holds lists or records")
        for name in names
    ]
    return named_table("parquet", names, raws, options)


def _raw(column: pa.ChunkedArray) -> Raw:
    kind = column.type
    if pa.types.is_temporal(kind):
        return Column("", "date", np.full(len(column), np.nan), why="it holds dates or times")
    if pa.types.is_dictionary(kind):
        coded = column.unify_dictionaries().combine_chunks()
        texts = ["", *map(cell_text, coded.dictionary.to_pylist())]
        used, codes = np.unique(coded.indices.fill_null(-1).to_numpy(), return_inverse=True)
        return Cells([texts[code + 1] for code in used.tolist()], codes)
    tests = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean, pa.types.is_decimal)
    if any(test(kind) for test in tests):
        return np.asarray(column.cast(pa.float64(), safe=False))
    return Cells.of([cell_text(value) for value in column.to_pylist()])

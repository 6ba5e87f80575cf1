"""Parquet files."""

from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from halfstep.studies.data.arrays import cell_text, named_table
from halfstep.studies.data.columns import Cells, Raw
from halfstep.studies.data.limits import check_bytes, check_shape
from halfstep.studies.data.settings import ReadOptions
from halfstep.studies.data.table import Column, SourceTable


def read_parquet(stream: IO[bytes], options: ReadOptions) -> SourceTable:
    metadata = pq.read_metadata(stream)
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    check_shape(metadata.num_rows, metadata.num_columns)
    width = range(metadata.num_columns)
    check_shape(sum(group.column(index).num_values for group in groups for index in width), 1)
    check_bytes(sum(group.total_byte_size for group in groups), "the unpacked file")
    # As dictionaries, texts that repeat take their memory once.
    table = pq.ParquetFile(stream, metadata=metadata, read_dictionary=width).read()
    kept = [i for i, name in enumerate(table.column_names) if name != "__index_level_0__"]
    table = table.select(kept)
    return named_table("parquet", table.column_names, list(map(_raw, table.columns)), options)


def _raw(column: pa.ChunkedArray) -> Raw:
    kind = column.type
    if pa.types.is_nested(kind):
        return Column("", "text", np.full(len(column), np.nan), why="it holds lists or records")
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

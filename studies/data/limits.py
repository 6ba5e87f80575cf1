"""How large a dataset may be, and the error for one that cannot be read."""

from halfstep.optimizers.errors import InputError

MAX_BYTES = 2**30
"""Of a file, also once unpacked."""
MAX_CELLS = 200_000_000
"""Of a dense table, also once its categories are encoded."""
MAX_SHEET_CELLS = 20_000_000
MAX_COLUMNS = 100_000
MAX_SPARSE_COLUMNS = 2**22
MAX_LINE = 2**23
MAX_QUOTED = 2**17
"""Bytes of a cell that spans lines. A longer one is taken for a quote that was not closed."""
MAX_LABELS = 1000
"""Of a column of categories or classes."""
MAX_LISTED = 1000
"""Line numbers that a report lists for one reason. It counts them all."""


def unreadable(message: str) -> InputError:
    return InputError(message, "dataset")


def check_bytes(size: int, what: str = "the file") -> None:
    if size > MAX_BYTES:
        raise unreadable(f"{what} is larger than the limit of {MAX_BYTES / 2**30:g} GiB")


def check_shape(rows: int, columns: int, most: int = MAX_CELLS) -> None:
    if columns > MAX_COLUMNS:
        raise unreadable(f"the table has {columns:,} columns; the limit is {MAX_COLUMNS:,}")
    if rows * columns > most:
        raise unreadable(
            f"the table spans {rows:,} rows by {columns:,} columns; the limit is {most:,} cells"
        )

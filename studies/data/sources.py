"""From a file or an object in memory to a table. Formats are told by content, never by name."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from halfstep.optimizers.errors import InputError
from halfstep.studies.data import arrays, libsvm
from halfstep.studies.data.limits import MAX_BYTES, check_bytes, unreadable
from halfstep.studies.data.settings import ReadOptions
from halfstep.studies.data.table import SourceTable
from halfstep.studies.data.text import Text

_FOREIGN = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook",
    b"%PDF-": "a PDF document",
    b"\x89HDF": "an HDF5 file",
    b"\x80\x04\x95": "a pickle, which could run code",
    b"\x80\x05\x95": "a pickle, which could run code",
    b"\xfd7zXZ": "packed with xz",
    b"BZh91AY": "packed with bzip2",
    b"\x28\xb5\x2f\xfd": "packed with zstd",
    b"\x1f\x8b": "packed twice",
    b"[{": "JSON",
    b'{"': "JSON",
}
_FORMATS = "save it as CSV, xlsx, Parquet, NumPy or LIBSVM"


def read_table(source: object, options: ReadOptions) -> SourceTable:
    if isinstance(source, str | os.PathLike):
        table = _read_path(Path(source), options)
    else:
        table = arrays.read_memory(source, options)
    if not len(table.lines):
        raise unreadable("the table has no row with a value")
    if len(table.columns) < 2 and table.sparse is None:
        raise unreadable(
            "the table has one column, but needs a target and a feature; "
            "if it has more, set `delimiter` or `skip_rows`"
        )
    return table


def _read_path(path: Path, options: ReadOptions) -> SourceTable:
    """Messages leave the path out: on a server it is not the caller's to know."""
    try:
        with path.open("rb") as file:
            stream = file if file.seekable() else io.BytesIO(file.read(MAX_BYTES + 1))
            check_bytes(stream.seek(0, os.SEEK_END))
            return _read_stream(_unpacked(stream), options)
    except OSError as error:
        raise unreadable(f"the file cannot be read: {error.strerror}") from None
    except MemoryError:
        raise unreadable("the file does not fit in this machine's memory") from None


def _start(stream: IO[bytes]) -> bytes:
    stream.seek(0)
    start = stream.read(8)
    stream.seek(0)
    return start


def _unpacked(stream: IO[bytes]) -> IO[bytes]:
    if not _start(stream).startswith(b"\x1f\x8b"):
        return stream
    import gzip

    with _damage("gzip"), gzip.open(stream) as packed:
        # The content is measured before any of it is held.
        size = 0
        while block := packed.read(2**20):
            check_bytes(size := size + len(block), "the unpacked file")
        packed.seek(0)
        return io.BytesIO(packed.read(size))


def _read_stream(stream: IO[bytes], options: ReadOptions) -> SourceTable:
    start = _start(stream)
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        with _damage("xlsx or npz"):
            return _read_archive(stream, options)
    if start.startswith(b"\x93NUMPY"):
        with _damage("NumPy"):
            return arrays.read_npy(stream, options)
    if start.startswith(b"PAR1\x15"):
        from halfstep.studies.data.parquet import read_parquet

        with _damage("Parquet"):
            return read_parquet(stream, options)
    for magic, what in _FOREIGN.items():
        if start.startswith(magic):
            raise unreadable(f"the file is {what}; {_FORMATS}")
    return _read_text(stream, options)


def _read_archive(stream: IO[bytes], options: ReadOptions) -> SourceTable:
    import zipfile

    with zipfile.ZipFile(stream) as archive:
        check_bytes(sum(member.file_size for member in archive.infolist()), "the unpacked file")
        names = archive.namelist()
        if "xl/workbook.xml" in names:
            from halfstep.studies.data.workbook import read_workbook

            return read_workbook(stream, archive, options)
        if not names or not all(name.endswith(".npy") for name in names):
            raise unreadable(f"the file is a zip archive; unpack it, or {_FORMATS}")
        found = {name.removesuffix(".npy"): arrays.load_array(archive.open(name)) for name in names}
        return arrays.read_npz(found, options)


def _read_text(stream: IO[bytes], options: ReadOptions) -> SourceTable:
    if libsvm.is_libsvm(text := Text(stream), options):
        return libsvm.read_libsvm(text, options)
    from halfstep.studies.data.delimited import read_delimited

    return read_delimited(text, options)


@contextmanager
def _damage(format: str) -> Iterator[None]:
    """Libraries report a broken file by errors of many kinds, down to a panic in Rust."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:
        raise unreadable(f"the {format} file is damaged or cut short: {error!s:.200}") from error

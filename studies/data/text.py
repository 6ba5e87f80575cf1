"""A text file as blocks of whole lines in UTF-8, so that no large file is held at once."""

import codecs
import io
import re
import threading
from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np

from halfstep.studies.data.limits import MAX_LINE, MAX_QUOTED, unreadable

BLOCK_BYTES = 2**21


class Block(NamedTuple):
    offset: int
    size: int
    lines: range
    """Counted from 1."""


class Text:
    """Each line ends in LF or CRLF, except perhaps the last."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._lock = threading.Lock()
        self._stream = stream
        self.blocks: list[Block] = []
        if not self._scan():
            stream.seek(0)
            text = _decode(stream.read()).replace("\0", "").replace("\x1a", "")
            text = io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
            self._stream = io.BytesIO(text.encode())
            self._scan()
        self.size = sum(block.size for block in self.blocks)

    def read(self, block: Block, within: range) -> tuple[bytes, range]:
        """The block's lines that lie `within`, and their numbers. Threads may call this."""
        with self._lock:
            self._stream.seek(block.offset)
            data = self._stream.read(block.size)
        lines = range(max(block.lines.start, within.start), min(block.lines.stop, within.stop))
        if lines.start > block.lines.start:
            data = data.split(b"\n", lines.start - block.lines.start)[-1]
        if lines.stop < block.lines.stop:
            data = data.removesuffix(b"\n").rsplit(b"\n", block.lines.stop - lines.stop)[0]
        return data if lines else b"", lines

    def below(self, skip: int) -> range:
        """The numbers of all lines but the first `skip`."""
        return range(skip + 1, self.blocks[-1].lines.stop if self.blocks else 0)

    def holding(self, lines: range) -> list[Block]:
        return [b for b in self.blocks if b.lines.stop > lines.start and b.lines.start < lines.stop]

    def lines(self, skip: int = 0) -> Iterator[tuple[int, str]]:
        for block in self.holding(within := self.below(skip)):
            data, numbers = self.read(block, within)
            yield from zip(numbers, map(bytes.decode, io.BytesIO(data)), strict=False)

    def _scan(self) -> bool:
        """Find the blocks, if the stream is already as this class gives it."""
        stream, size, line = self._stream, BLOCK_BYTES, 1
        stream.seek(0)
        offset = stream.seek(3 * (stream.read(3) == codecs.BOM_UTF8))
        self.blocks = []
        total = stream.seek(0, io.SEEK_END)
        while offset < total:
            # The block's end is found first, which saves copying it.
            stream.seek(offset + size)
            end = stream.readline(MAX_LINE)
            stream.seek(offset)
            data = stream.read(size + len(end))
            if b'"' in data:
                data += _rest_of_quote(stream, _count(data, '"'))
            if not _is_plain(data):
                return False
            if len(end) >= MAX_LINE:
                raise unreadable(f"a line is longer than the limit of {MAX_LINE:,} bytes")
            count = _count(data, "\n") + (not data.endswith(b"\n"))
            self.blocks.append(Block(offset, len(data), range(line, line + count)))
            offset, line = offset + len(data), line + count
            # The parser pays for each column in each block, so wide tables get larger blocks.
            size = min(max(size, size * 2000 // count), 8 * BLOCK_BYTES)
        return True


def _count(data: bytes, character: str) -> int:
    """Several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def _rest_of_quote(stream: IO[bytes], quotes: int) -> bytes:
    """The lines up to where an open quote closes, as a block must not end inside a cell."""
    rest = bytearray()
    while quotes % 2 and len(rest) < MAX_QUOTED and (line := stream.readline(MAX_LINE)):
        rest += line
        quotes += line.count(b'"')
    return bytes(rest)


def _is_plain(data: bytes) -> bool:
    """Whether it is UTF-8, with no NUL, no DOS end mark and no line that ends in CR alone."""
    if b"\0" in data or b"\x1a" in data:
        return False
    if b"\r" in data:
        codes = np.frombuffer(data, np.uint8)
        if ((codes[:-1] == ord("\r")) & (codes[1:] != ord("\n"))).any():
            return False
    try:
        return data.isascii() or bool(data.decode())
    except UnicodeDecodeError:
        return False


def _decode(data: bytes) -> str:
    import charset_normalizer

    # Tables are mostly digits and punctuation, which must not count as garbled text.
    encodings = ["utf_8", "utf_16", "cp1252"]
    match = charset_normalizer.from_bytes(
        data, cp_isolation=encodings, threshold=1e9, preemptive_behaviour=False
    ).best()
    if match is None or len(re.findall(r"[\0-\x08\x0e-\x19]", str(match)[:1000].rstrip("\0"))) > 20:
        raise unreadable(
            "the file is in no known format, nor is it text in UTF-8, Windows-1252, "
            "or UTF-16 with a byte-order mark"
        )
    return str(match)

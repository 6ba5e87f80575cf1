"""The formats of log files: each takes a file's bytes as they come, and gives whole records."""

import csv
import json
import re
import struct
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cache
from typing import Any

from halfstep.studies.runners.command.reading.labels import LOSS_WORDS
from halfstep.studies.runners.command.reading.numbers import NUMBER, is_number, value_of
from halfstep.studies.runners.command.reading.records import Record

LONGEST_LINE = 2**20
LONGEST_EVENT = 2**26
MOST_MISFITS = 50
"""A file with so many lines in a row that are no records is no log."""

_LOSS = re.compile(LOSS_WORDS, re.IGNORECASE)
_NUMBER_CELL = re.compile(
    rf"""(?:^|[,;\t])[ "]*+(?:tensor\()?(?:{NUMBER}|\d+)[ ")]*+(?:$|[,;\t])""", re.IGNORECASE
)


class NotALog(Exception):
    """The file is something else, or broken from here on."""


class Format(ABC):
    """Holds what has come of an unfinished record."""

    def __init__(self) -> None:
        self._rest = b""

    @abstractmethod
    def records(self, data: bytes) -> Iterator[Record]:
        """The records that `data` completes."""

    def last_records(self) -> Iterator[Record]:
        """Those that the end of the file completes."""
        return iter(())

    def skip_rest(self) -> None:
        """Forget an unfinished record, since the next bytes come from further on."""
        self._rest = b""


class _Text(Format):
    def __init__(self) -> None:
        super().__init__()
        self._misfits = 0

    def records(self, data: bytes) -> Iterator[Record]:
        *lines, self._rest = re.split(rb"[\r\n]", self._rest + data)
        for line in filter(bytes.strip, lines):
            record = self._record(line.decode("utf-8-sig", errors="replace"))
            self._misfits = 0 if record else self._misfits + 1
            if self._misfits > MOST_MISFITS:
                raise NotALog
            if record:
                yield record
        if len(self._rest) > LONGEST_LINE:
            raise NotALog

    def last_records(self) -> Iterator[Record]:
        return self.records(b"\n")

    @abstractmethod
    def _record(self, line: str) -> Record | None: ...


class Delimited(_Text):
    """CSV and its kin. A header may come again, as when a script appends a second run."""

    def __init__(self) -> None:
        super().__init__()
        self._titles: list[str] = []
        self._delimiter = ","

    def _record(self, line: str) -> Record | None:
        if not _NUMBER_CELL.search(line):
            # Remarks, and a row of units, name no loss.
            if _LOSS.search(line) or not _LOSS.search(" ".join(self._titles)):
                self._take_header(line)
            return None
        fields = [_field(cell) for cell in _cells(line, self._delimiter)]
        if len(fields) < len(self._titles) or any(fields[len(self._titles) :]):
            return None
        return dict(zip(self._titles, fields, strict=False))

    def _take_header(self, line: str) -> None:
        delimiter = max(",;\t", key=line.count)
        titles = [cell.strip("# ").lower() for cell in _cells(line, delimiter)]
        if len(titles) >= len(self._titles) or self._misfits:
            self._titles, self._delimiter = titles, delimiter


class JsonLines(_Text):
    """One object to a line. Nested names are joined, as in `val/loss`."""

    def _record(self, line: str) -> Record | None:
        try:
            found = json.loads(line.rstrip(", "), parse_int=float)
            return dict(_flat(found, "")) if isinstance(found, dict) else None
        except (ValueError, RecursionError):
            return None


class JsonLinesOrDelimited(JsonLines, Delimited):
    """A file whose name does not say which."""

    def _record(self, line: str) -> Record | None:
        return (JsonLines if line.startswith("{") else Delimited)._record(self, line)


class Events(Format):
    """TensorBoard's: each event has a length and a checksum before it, and a checksum after."""

    def records(self, data: bytes) -> Iterator[Record]:
        from google.protobuf.message import DecodeError

        data, start = self._rest + data, 0
        while len(data) - start >= 12:
            (length,) = struct.unpack_from("<Q", data, start)
            if length > LONGEST_EVENT:
                raise NotALog
            if (end := start + 12 + length) + 4 > len(data):
                break
            try:
                event = _event_type().FromString(data[start + 12 : end])
            except DecodeError:
                raise NotALog from None
            start = end + 4
            for value in event.summary.value:
                if (scalar := _scalar(value)) is not None:
                    tag = value.tag.decode(errors="replace").lower()
                    yield {"step": float(event.step), tag: scalar}
        self._rest = data[start:]


_ENDINGS: dict[tuple[str, ...], type[Format]] = {
    (".csv", ".tsv"): Delimited,
    (".jsonl", ".ndjson", ".json"): JsonLines,
    (".log", "log.txt"): JsonLinesOrDelimited,
}


def format_of(name: str) -> type[Format] | None:
    """The format that a log of this name would have."""
    if "tfevents" in name:
        return Events
    endings = (kind for ending, kind in _ENDINGS.items() if name.lower().endswith(ending))
    return next(endings, None)


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        raise NotALog from None


def _field(text: str) -> float | str | None:
    text = text.strip().lower()
    if wrapped := re.match(r"(?:tensor|np\.float\d+)\(([^,)]+)", text):
        text = wrapped[1]
    return value_of(text, decimal_comma=True) if is_number(text) else text or None


def _flat(found: dict[str, Any], prefix: str) -> Iterator[tuple[str, float | str | None]]:
    for key, value in found.items():
        name = prefix + key.lower()
        if isinstance(value, dict):
            yield from _flat(value, "" if name in ("metrics", "data", "logs") else f"{name}/")
        elif isinstance(value, str):
            yield name, _field(value)
        elif value is None or isinstance(value, float):
            yield name, value


def _scalar(value: Any) -> float | None:
    """PyTorch writes a plain number, and TensorFlow a tensor with no dimensions."""
    if value.HasField("simple_value"):
        return float(value.simple_value)
    tensor, code = value.tensor, {1: "<f", 2: "<d"}.get(value.tensor.dtype)
    if not code or tensor.tensor_shape.dim:
        return None
    if len(tensor.tensor_content) == struct.calcsize(code):
        return float(struct.unpack(code, tensor.tensor_content)[0])
    return next(map(float, [*tensor.float_val, *tensor.double_val]), None)


# The fields of TensorBoard's `Event` that hold scalars: a type, a name and a number each.
_SCHEMA = {
    "Event": ["int64 step 2", "Summary summary 5"],
    "Summary": ["repeated Value value 1"],
    "Value": ["bytes tag 1", "float simple_value 2", "Tensor tensor 8"],
    "Tensor": [
        "int32 dtype 1",
        "Shape tensor_shape 2",
        "bytes tensor_content 4",
        "repeated float float_val 5",
        "repeated double double_val 6",
    ],
    "Shape": ["repeated bytes dim 2"],
}


@cache
def _event_type() -> Any:
    from google.protobuf import descriptor_pb2, message_factory

    file = descriptor_pb2.FileDescriptorProto(name="event.proto")
    for message, fields in _SCHEMA.items():
        described = file.message_type.add(name=message)
        for *repeated, kind, name, number in map(str.split, fields):
            label = "LABEL_REPEATED" if repeated else "LABEL_OPTIONAL"
            typed = {"type_name": kind} if kind in _SCHEMA else {"type": f"TYPE_{kind.upper()}"}
            described.field.add(name=name, number=int(number), label=label, **typed)
    return message_factory.GetMessages([file])["Event"]

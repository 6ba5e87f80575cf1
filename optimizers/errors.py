"""Errors that name their cause and know no transport."""

from typing import NamedTuple


class HalfstepError(Exception):
    """A failure whose message is written for the user."""


class Fault(NamedTuple):
    """One thing wrong with an input. `field` is a dotted path, or empty for the whole input."""

    field: str
    message: str

    def __str__(self) -> str:
        return f"{self.field}: {self.message}" if self.field else self.message


class InputError(HalfstepError, ValueError):
    """The input is wrong, so nothing was run."""

    def __init__(self, message: str, field: str = "", more: tuple[Fault, ...] = ()) -> None:
        super().__init__(message, field, more)
        self.faults = (Fault(field, message), *more)

    def __str__(self) -> str:
        return "\n".join(map(str, self.faults))

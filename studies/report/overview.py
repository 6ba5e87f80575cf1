"""A result as it is shown. The terminal, the page, the report and the notebook all render it."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import Field

from halfstep.optimizers.settings import Record

Json = dict[str, Any]


class Figure(Record):
    """A Plotly figure. Plotly reads HTML in its labels, so a user's text is escaped there."""

    name: str
    title: str
    caption: str
    data: list[Json]
    layout: Json


class Fact(Record):
    """One number that matters, with a few words on it."""

    label: str
    value: str
    detail: str = ""


class TextTable(Record):
    """Rows of plain text."""

    title: str
    columns: list[str]
    rows: list[list[str]]
    brief_rows: int | None = Field(None, exclude=True, description="How many a terminal shows.")


class Overview(Record):
    """The answer, its reason, and what backs it. All of its text is plain."""

    tone: Literal["good", "open", "bad"] = Field(
        description="An answer; none so far, or one in doubt; none."
    )
    headline: str
    warnings: list[str] = Field([], description="What to know before the answer is used.")
    reason: str = ""
    before_line: str = Field("", description="What to do with `line`, such as: Run.")
    line: str = Field("", description="The command to train with.")
    printed: str = Field("", description="What a command that failed printed last.")
    advice: str = Field("", description="What the answer holds for, or what to do next.")
    facts: list[Fact] = Field([])
    notes: list[str] = Field([])
    figures: list[Figure] = Field([], description="The most telling one comes first.")
    tables: list[TextTable] = Field([])


def number(value: float | None, digits: int = 4) -> str:
    """A number in a form that any program reads."""
    return "–" if value is None else f"{value:z.{digits}g}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    return f"{seconds * 1000:.3g} ms" if seconds < 0.999 else f"{seconds:,.1f} s"


def sentences(candidates: Mapping[str, object]) -> str:
    """Those that hold, as one text."""
    return " ".join(sentence for sentence, holds in candidates.items() if holds)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def at_step(step: int, length: int | None) -> str:
    return f"at step {step:,} of {length:,}" if length else f"at step {step:,}"


def cost(runs: float | None, trials: int, steps: int) -> Fact:
    counts = f"{counted(trials, 'trial')}, {counted(steps, 'step')}"
    if runs is None:
        return Fact(label="Cost", value=counts)
    return Fact(label="Cost", value=f"{runs:,.1f} runs", detail=counts)

"""What a spec can say about reading a table and choosing its columns."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, StrictInt

from halfstep.optimizers.settings import Named, Settings

TargetKind = Literal["regression", "binary", "classes"]
ColumnName = str | StrictInt
"""A column's name, or its position: 1 is the first and -1 the last."""


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str | int) else value


ColumnNames = Annotated[tuple[ColumnName, ...], BeforeValidator(_as_list)]


class ReadOptions(Settings):
    """How to read a file. What is left out is worked out from its content."""

    skip_rows: int | None = Field(None, ge=0, description="Lines to skip above the table.")
    header: bool | None = Field(None, description="Whether the first row names the columns.")
    delimiter: Literal["comma", "semicolon", "tab", "pipe", "space"] | None = Field(
        None, description="What separates the cells of a text file."
    )
    decimal: Literal["point", "comma"] | None = Field(
        None, description="The decimal mark: `1,234` is 1234 with point and 1.234 with comma."
    )
    sheet: str | None = Field(None, description="The sheet of a workbook.")
    missing: Annotated[tuple[str, ...], BeforeValidator(_as_list)] = Field(
        (), description="Marks of a missing value, besides the usual ones."
    )
    categorical: ColumnNames = Field(
        (), description="Columns to one-hot encode, whatever they hold."
    )


class TableSettings(ReadOptions):
    """Which columns of a table to use, and how."""

    target: ColumnName | None = Field(
        None, description="The column to predict, by name or position. By default the last."
    )
    features: ColumnNames | None = Field(
        None, description="The columns to predict from. By default all but ids, dates and text."
    )
    drop: ColumnNames = Field((), description="Columns to leave out.")
    standardize: bool = Field(
        False, description="Scale each feature to variance 1, and centre it unless it is sparse."
    )


class DataSettings(TableSettings, Named):
    """The settings that every problem on a table shares."""

    dataset: str = Field(
        min_length=1, description="An uploaded dataset's name; outside a server, also a path."
    )

"""The column to predict: which it is, how it is coded, and which model fits it."""

import numpy as np

from halfstep.optimizers.errors import InputError
from halfstep.studies.data.limits import MAX_LABELS, unreadable
from halfstep.studies.data.settings import TableSettings, TargetKind
from halfstep.studies.data.sources import read_table
from halfstep.studies.data.table import Column, Floats, SourceTable, find, listing, quote

CODED_CLASSES = 10
"""Up to so many whole numbers, counting from 0 or 1, are taken for classes."""


def find_target(table: SourceTable, settings: TableSettings) -> Column:
    if table.fault:
        raise unreadable(table.fault)
    wanted = -1 if settings.target is None else settings.target
    choices = table.columns[-1:] if table.labelled else table.columns
    column = choices[find([each.name for each in choices], wanted, "target")]
    if column.kind == "unreadable":
        raise unreadable(column.why)
    if column.kind == "empty" or np.isnan(column.values).all():
        raise InputError(f"{quote(column.name)} cannot be predicted: {column.why}", "target")
    return column


def encode_target(column: Column, task: TargetKind) -> tuple[Floats, dict[str, float]]:
    """The target's values as `task` needs them, and the code that each class was given."""
    values, name = column.values, quote(column.name)
    if values.min() == values.max():
        only = quote(column.text(values[0]))
        raise InputError(f"column {name} is constant: every row used holds {only}", "target")
    if task == "regression" and not column.labels:
        return values, {}
    distinct = np.unique(values)
    codes = np.searchsorted(distinct, values)
    labels = [column.text(value) for value in distinct[: MAX_LABELS + 1]]
    seen = f"column {name} has {len(distinct):,} values"
    seen += f" ({listing(map(quote, labels), len(distinct), most=4)})"
    if task != "classes":
        if len(distinct) > 2:
            need = "numbers" if task == "regression" else "two classes"
            advice = f"choose {_model(column)[0]}, or another target"
            raise InputError(f"{seen}, but this model needs {need}; {advice}", "target")
        return 2.0 * codes - 1, dict(zip(labels, (-1.0, 1.0), strict=True))
    fractions = len(distinct) > CODED_CLASSES and (distinct % 1).any()
    if fractions or len(distinct) > min(MAX_LABELS, max(len(values) - 1, 2)):
        raise InputError(f"{seen}, too many to be classes", "target")
    return codes.astype(np.float64), {label: float(code) for code, label in enumerate(labels)}


def choose_model(source: object, settings: TableSettings) -> tuple[str, str]:
    """The name of a model that fits the target, and why it does."""
    return _model(find_target(read_table(source, settings), settings))


def _model(column: Column) -> tuple[str, str]:
    values = column.values[~np.isnan(column.values)]
    distinct, name = np.unique(values), quote(column.name)
    count = len(distinct)
    if count == 2:
        return "logistic", f"the target {name} has two values"
    if column.labels:
        return "softmax", f"the target {name} has {count:,} labels"
    coded = distinct[0] in (0, 1) and (np.diff(distinct) == 1).all()
    if coded and count <= min(CODED_CLASSES, len(values) / 3):
        return "softmax", f"the target {name} looks like {count} classes, coded as whole numbers"
    return "least_squares", f"the target {name} holds numbers"

"""The model that a run fitted, in words."""

from collections.abc import Iterator

from halfstep.optimizers.fitted import FittedMatrix, FittedModel, Score
from halfstep.studies.report.overview import Fact, TextTable, counted, number

DIGITS = 6
MOST_ROWS, MOST_COLUMNS = 32, 6


def model_facts(model: FittedModel | FittedMatrix) -> Iterator[Fact]:
    yield _score("Training loss", model.training)
    if model.held_out:
        yield _score("Validation loss", model.held_out)
    if isinstance(model, FittedMatrix):
        yield Fact(label="Matrix", value=f"{len(model.rows):,} × {len(model.columns):,}")
        return
    if model.penalty:
        yield Fact(label="Penalty", value=number(model.penalty, DIGITS))
    if len(model.classes) == 2 and not isinstance(model.intercept, list):
        no, yes = model.classes
        yield Fact(label="Predicts", value=yes, detail=f"where the sum is above 0; else {no}")
    if not model.layers:
        weights = [weight for each in model.weights.values() for weight in _listed(each)]
        zeros = f"{weights.count(0.0):,} exactly 0"
        yield Fact(label="Weights", value=f"{len(weights):,}", detail=zeros)


def model_tables(model: FittedModel | FittedMatrix) -> list[TextTable]:
    """A network's weights mean nothing one by one, so it has none."""
    if isinstance(model, FittedMatrix):
        rows = list(zip(model.rows, model.values, strict=True))
        return [_table("The completed matrix", "Row", model.columns, rows)]
    if model.layers:
        return []
    weights = [(name, _listed(each)) for name, each in model.weights.items()]
    # Those that l1 kept must not drown in the zeros.
    weights.sort(key=lambda row: not any(row[1]))
    outputs = model.classes if isinstance(model.intercept, list) else ["Weight"]
    rows = [("(intercept)", _listed(model.intercept)), *weights]
    return [_table("Weights, in the table's own units", "Column", outputs, rows)]


def _score(label: str, score: Score) -> Fact:
    accuracy = "" if score.accuracy is None else f"accuracy {score.accuracy:.1%} "
    detail = f"{accuracy}on {counted(score.rows, 'row')}"
    return Fact(label=label, value=number(score.loss, DIGITS), detail=detail)


def _listed(value: float | list[float]) -> list[float]:
    return value if isinstance(value, list) else [value]


def _table(
    title: str, corner: str, columns: list[str], rows: list[tuple[str, list[float]]]
) -> TextTable:
    """Its first rows and columns, and how many are left out."""
    wider, longer = len(columns) - MOST_COLUMNS, len(rows) - MOST_ROWS
    heads = [corner, *columns[:MOST_COLUMNS], *[f"and {wider:,} more"] * (wider > 0)]
    more = ["…"] * (wider > 0)
    # Adding 0 turns −0 into 0.
    cells = [
        [name, *(number(value + 0.0, DIGITS) for value in values[:MOST_COLUMNS]), *more]
        for name, values in rows[:MOST_ROWS]
    ]
    if longer > 0:
        cells.append([f"and {longer:,} more", *[""] * len(heads[1:])])
    return TextTable(title=title, columns=heads, rows=cells)

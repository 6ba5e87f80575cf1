"""The score against step size, in a few lines of text."""

from collections.abc import Mapping
from typing import Any

from halfstep.studies.report.cliff import Cliff
from halfstep.studies.report.settings import written
from halfstep.studies.results import Trial

ROWS, WIDEST, GUTTER = 8, 76, 13
MARKS = {"pruned": ".", "failed": "!", "stable": "o", "diverged": "x"}
"""Where two share a place, the later one is drawn."""
RECOMMENDED, OTHER, SHADE = "*", "·", "░"


def chart(result: Mapping[str, Any], trials: list[Trial], width: int = WIDEST) -> list[str]:
    """The lines of a study's chart, none wider than `width`; none at all if there is no room."""
    cliff, columns = Cliff(result, trials), min(width, WIDEST) - GUTTER
    if not cliff.trials or columns < 44:
        return []
    top, bottom = _labels(cliff.up.scale.high, cliff.up.scale.low)
    labels = ["off scale", top, *[""] * (ROWS - 2), bottom]
    name = cliff.scoring.label if len(cliff.scoring.label) <= GUTTER - 2 else cliff.scoring.name
    labels[ROWS // 2] = written(name)[: GUTTER - 2]
    low, high = f"{cliff.across.low:.2g}", f"{cliff.across.high:.2g}"
    legend = [f"{mark} {verdict}" for verdict, mark in MARKS.items() if cliff.judged(verdict)]
    legend += [f"{RECOMMENDED} recommended"] * bool(cliff.recommended)
    legend += [f"{OTHER} other settings"] * bool(cliff.others)
    rows = list(zip(labels, _grid(cliff, columns), strict=True))
    if cliff.scoring.maximize:
        rows.append(rows.pop(0))  # What is off the scale lies on the bad side.
    return [
        *(f"{label:>{GUTTER - 2}} │{''.join(row)}".rstrip() for label, row in rows),
        f"{'└':>{GUTTER}}{'─' * columns}",
        f"{'':{GUTTER}}{low}{'learning rate (log)':^{columns - len(low + high)}}{high}",
        *(line.rjust(GUTTER + columns) for line in _wrapped(legend, GUTTER + columns)),
    ]


def _wrapped(entries: list[str], width: int) -> list[str]:
    whole = "  ".join(entries)
    return [whole] if len(whole) <= width else ["  ".join(entries[:3]), "  ".join(entries[3:])]


def _labels(high: float, low: float) -> tuple[str, str]:
    """As many digits as tell the two apart, while they fit."""
    pairs = [(f"{high:.{digits}g}", f"{low:.{digits}g}") for digits in range(3, 10)]
    fitting = [pair for pair in pairs if max(map(len, pair)) <= GUTTER - 2]
    return next((pair for pair in fitting if pair[0] != pair[1]), pairs[0])


def _grid(cliff: Cliff, columns: int) -> list[list[str]]:
    def column(step_size: float) -> int:
        return round(cliff.across.share(step_size) * (columns - 1))

    def row(height: float | None) -> int:
        return 0 if height is None else ROWS - round(min(height, 1) * (ROWS - 1))

    edge = column(cliff.shaded_from) if cliff.shaded_from else columns
    grid = [[" "] * edge + [SHADE] * (columns - edge) for _ in range(ROWS + 1)]
    judged = ((mark, cliff.judged(verdict)) for verdict, mark in MARKS.items())
    for mark, trials in [(OTHER, cliff.others), *judged]:
        for trial in trials:
            if trial.step_size <= cliff.across.high:
                grid[row(cliff.height(trial))][column(trial.step_size)] = mark
    if cliff.recommended and cliff.at_recommended is not None:
        grid[row(cliff.up.scale.share(cliff.at_recommended))][column(cliff.recommended)] = (
            RECOMMENDED
        )
    return grid

"""The loss on a grid around a run in two variables, for a contour map."""

from collections.abc import Sequence

import numpy as np

from halfstep.optimizers.arrays import Array
from halfstep.optimizers.regions import Region
from halfstep.optimizers.results import Landscape, RunResult, Trace
from halfstep.optimizers.training import Training

GRID = 48
OUTLINE_POINTS = 128
MOST_ROWS = 2048


def landscape(training: Training, runs: Sequence[RunResult]) -> Landscape | None:
    """One map for runs of the same problem, or None if they have no paths to draw."""
    if not runs or runs[0].trace.x is None:
        return None
    problem, region = training.problem, training.method.region
    shown = np.vstack([_nearby(run.trace) for run in runs])
    if problem.solution is not None and region is None:
        shown = np.vstack([shown, problem.solution])
    rows = np.arange(0, problem.rows, problem.rows // MOST_ROWS + 1) if problem.rows else None
    with np.errstate(all="ignore"):
        low, high = _view(np.clip(shown, -1e100, 1e100))
        outline = None if region is None else _outline(region, low, high)
        if region is not None and outline is not None and region.bounded:
            low, high = _view(np.vstack([shown, np.clip(outline, 2 * low - high, 2 * high - low)]))
        x1, x2 = np.linspace(low, high, GRID).T
        grid = [problem.loss(np.column_stack([x1, np.full(GRID, at)]), rows) for at in x2]
    return Landscape(
        x1=x1.tolist(),
        x2=x2.tolist(),
        loss=[[float(f"{v:.12g}") if np.isfinite(v) else None for v in row] for row in grid],
        outline=None if outline is None else outline.tolist(),
    )


def _nearby(trace: Trace) -> Array:
    """A path, less where it blew up."""
    losses = np.array(trace.loss)
    points: Array = np.array(trace.x)[losses <= losses[0] + 10 * abs(losses[0])]
    return points


def _view(points: Array) -> tuple[Array, Array]:
    low, high = points.min(axis=0), points.max(axis=0)
    span = np.maximum(high - low, (high - low).max() / 4)
    margin = np.where(span > 0, span / 4, np.abs(low) + 1)
    return low - margin, high + margin


def _outline(region: Region, low: Array, high: Array) -> Array:
    """The set's boundary: its extreme points, or a ring well outside the view projected onto it."""
    angles = np.linspace(0, 2 * np.pi, OUTLINE_POINTS + 1) + np.pi / OUTLINE_POINTS
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    if region.bounded:
        points = region.vertex(ring)
    else:
        points = region.project((low + high) / 2 + ring * 2 * (high - low).max())
    moved = np.diff(points, axis=0, prepend=np.nan).any(axis=1)
    return points[moved]

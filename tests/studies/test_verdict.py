import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from halfstep.studies.analysis.baseline import Baseline
from halfstep.studies.analysis.losses import summarise
from halfstep.studies.analysis.run import Run
from halfstep.studies.analysis.verdict import judge

FALLS = [1 / k for k in range(2, 52)]


def verdicts(*curves, baseline=1.0, ending="complete"):
    """Judge written-out curves at rising step sizes. `ending` is that of the last."""
    endings = ["complete"] * (len(curves) - 1) + [ending]
    runs = [
        Run(k + 1, summarise(range(1, len(curve) + 1), curve, ending=end), Baseline(baseline), k)
        for k, (curve, end) in enumerate(zip(curves, endings, strict=True))
    ]
    return [judgement.verdict for judgement in judge(runs).values()]


@pytest.mark.parametrize(
    ("curve", "expected"),
    [
        ([0.5, math.nan], "diverged"),
        ([0.5, math.inf], "diverged"),
        ([0.5, -math.inf], "diverged"),
        ([1.02**k for k in range(50)], "diverged"),
        ([0.1, 3.0] * 25, "diverged"),
        ([40.0] + [0.99] * 49, "diverged"),
        ([300.0, *FALLS[1:]], "stable"),
        ([1e7, *FALLS[1:]], "stable"),
        ([0.1] * 50, "stable"),
        ([0.15] * 50, "stable"),
        ([0.25] * 50, "diverged"),
        ([0.55] * 50, "diverged"),
    ],
)
def test_a_run_is_judged_against_a_smaller_step_size(curve, expected):
    assert verdicts(FALLS, curve) == ["stable", expected]


def test_without_progress_below_only_a_loss_that_is_not_finite_has_diverged():
    assert verdicts([1.0] * 50, [2.0] * 50, [math.nan]) == ["stable", "stable", "diverged"]


def test_a_stable_island_stays_stable():
    assert verdicts(FALLS, [5.0] * 50, FALLS) == ["stable", "diverged", "stable"]


@pytest.mark.parametrize(
    ("curve", "expected"),
    [
        ([], "failed"),
        ([0.9, 0.8], "failed"),
        ([1.0, 3.0], "failed"),
        ([300.0, 1.0], "failed"),
        ([300.0, 200.0], "failed"),
        ([1.0, 300.0], "diverged"),
        ([2e5, 1e5], "diverged"),
    ],
)
def test_a_crash_is_divergence_only_with_evidence_in_the_losses(curve, expected):
    assert verdicts(FALLS, curve, ending="failed")[1] == expected


@pytest.mark.parametrize("seed", range(20))
def test_noise_that_goes_nowhere_is_stable(seed):
    curves = 1 + 0.05 * np.random.default_rng(seed).standard_normal((8, 200))
    assert set(verdicts(*curves)) == {"stable"}


@given(
    st.lists(st.sampled_from([0.001, 0.03, 0.4, 1.5, 1.9, 2.01, 2.2, 9.0]), min_size=1, max_size=6),
    st.sampled_from([-100.0, 0.0, 1e4]),
    st.sampled_from([1e-9, 1.0, 1e12]),
)
def test_neither_a_constant_nor_the_unit_changes_a_verdict(step_sizes, offset, unit):
    curves = [(1 - size) ** (2.0 * np.arange(1, 61)) for size in sorted(step_sizes)]
    moved = [(curve + offset) * unit for curve in curves]
    assert verdicts(*moved, baseline=(1 + offset) * unit) == verdicts(*curves)


@given(st.lists(st.floats(), max_size=60))
def test_a_summary_holds_only_finite_numbers(values):
    losses = summarise(range(1, len(values) + 1), values)
    numbers = [v for v in vars(losses).values() if isinstance(v, float)]
    assert all(map(math.isfinite, numbers + [loss for _, loss in losses.curve]))
    assert (losses.ending == "not_finite") == (not all(map(math.isfinite, values)))

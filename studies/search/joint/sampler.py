"""The Optuna sampler that goes on from a search of the step size alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from optuna import Study, samplers
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial, TrialState

from halfstep.studies.search.joint.surface import Array, Surface
from halfstep.studies.search.space import Space

GUESSED = "guessed"
"""The user attribute of a trial whose value is an estimate, since it did not run to its end."""
MOST_FITTED = 80
CANDIDATES = 400
STRIDES = (0.05, 0.15, 0.3)
MOVED = 0.3
FINEST = 0.02
"""A point this near to a run, along every axis, would tell nothing new."""
REACH = 0.35
"""How far from the best run, in the mean of the axes, a promise is believed."""


class NearbySampler(samplers.BaseSampler):
    """Tries where a Gaussian process promises most, not far from the best run so far."""

    def __init__(self, space: Space, seed: int) -> None:
        self._space, self._seed = space, seed

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return self._space.distributions

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        space, random = self._space, np.random.default_rng([self._seed, trial.number])
        others = [each for each in study.get_trials(deepcopy=False) if each.params]
        surface, tried = fit(space, others, random), points(space, others)
        best = tried[surface.mean(tried).argmin()]
        # However little an axis seems to promise, nothing is known of it until it has moved.
        # A range moves with every draw, so with one of those the first few draws are left free.
        only_lists = len(space.grid) == len(space.axes) - 1
        due = only_lists or len(np.unique(tried[:, 1:], axis=0)) > 2
        neglected = (np.ptp(tried, axis=0) == 0) & due

        def ranked(candidates: Array) -> Array:
            near = np.exp(-np.mean((candidates - best) ** 2, axis=1) / (2 * REACH**2))
            fresh = np.abs(candidates[:, None] - tried).max(axis=2).min(axis=1) > FINEST
            moves = (np.abs(candidates - best) > MOVED)[:, neglected].any(axis=1)
            return candidates[np.lexsort([-surface.promise(candidates) * near * fresh, ~moves])]

        hopeful = ranked(_around(best, space, random))[: CANDIDATES // 10]
        return space.params(space.at(ranked(snapped(space, hopeful))[0].tolist()))

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        raise NotImplementedError("all parameters are drawn together")


def fit(space: Space, trials: Sequence[FrozenTrial], random: np.random.Generator) -> Surface:
    """Trials that still run count as middling, so that those beside them go elsewhere."""
    known = [trial.values[0] for trial in trials if trial.state == TrialState.COMPLETE]
    middling = float(np.median(known))
    scores = np.array([middling if trial.value is None else trial.value for trial in trials])
    guessed = np.array([trial.user_attrs.get(GUESSED, True) for trial in trials])
    half = MOST_FITTED // 2
    kept = np.union1d(scores.argsort()[:half], np.arange(len(trials))[-half:])
    return Surface(
        points(space, trials)[kept], scores[kept], guessed[kept], _ordered(space), random
    )


def points(space: Space, trials: Sequence[FrozenTrial]) -> Array:
    return np.array([space.point(space.setting(trial.params)) for trial in trials])


def snapped(space: Space, anywhere: Array) -> Array:
    """The nearest points that can be run."""
    return np.array([space.point(space.at(point)) for point in anywhere.tolist()])


def _around(best: Array, space: Space, random: np.random.Generator) -> Array:
    """Points at various distances from `best`, in which some axes jump anywhere."""
    shape = CANDIDATES, len(best)
    moves = random.normal(size=shape) * random.choice(STRIDES, (CANDIDATES, 1)) * _ordered(space)
    jumps = random.uniform(size=shape) < 0.2
    return np.where(jumps, random.uniform(size=shape), np.clip(best + moves, 0, 1))


def _ordered(space: Space) -> Any:
    return np.array([axis.ordered for axis in space.axes.values()])

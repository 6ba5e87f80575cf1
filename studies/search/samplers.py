"""The Optuna samplers from which searches draw their step sizes."""

from typing import Any

import optuna
from optuna import Study, samplers
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial

from halfstep.studies.search.plan import Proposal


def quiet_study(sampler: samplers.BaseSampler, name: str | None = None) -> Study:
    """A new Optuna study in memory, without the line that Optuna logs for it."""
    level = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(max(level, optuna.logging.WARNING))
    try:
        return optuna.create_study(sampler=sampler, study_name=name, direction="minimize")
    finally:
        optuna.logging.set_verbosity(level)


class GridSampler(samplers.GridSampler):
    def after_trial(self, *args: Any, **kwargs: Any) -> None:
        """Optuna's own stops `study.optimize` after the last point, and raises under ask/tell."""


class EdgeSampler(samplers.BaseSampler):
    """Gives each trial the step size that the edge search, which works in rounds, has proposed."""

    proposal: Proposal

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return {}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return {}

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        return self.proposal.step_size

"""The Optuna sampler through which every search proposes."""

from typing import Any

from optuna import Study
from optuna.distributions import BaseDistribution, FloatDistribution
from optuna.samplers import BaseSampler, RandomSampler
from optuna.trial import FrozenTrial

from halfstep.studies.search.plan import Plan, Proposal


class SearchSampler(BaseSampler):
    """Gives `study.ask` the step size of the current proposal, drawing it if it has none."""

    def __init__(self, plan: Plan) -> None:
        self.proposal = Proposal("search", None)
        self._span = FloatDistribution(*plan.search.span, log=True)
        self._random = RandomSampler(plan.seed)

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
        return self.proposal.step_size or self._random.sample_independent(
            study, trial, param_name, self._span
        )

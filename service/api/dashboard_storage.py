"""The stored trials as the dashboard should show them. Nothing here is written back."""

import copy
from collections.abc import Callable, Container, Mapping

from optuna.storages import RDBStorage
from optuna.study._frozen import FrozenStudy
from optuna.trial import FrozenTrial, TrialState

from halfstep.studies.report.drawing import plain
from halfstep.studies.report.trial_table import recommended_trials
from halfstep.studies.results import Trial
from halfstep.studies.storage.database import engine_options
from halfstep.studies.storage.record import RECORD

HEADROOM = 2
"""A curve is drawn up to this many start losses above the start."""


class ShownStorage(RDBStorage):
    """Studies bear their jobs' titles, and the best trial is the recommended one."""

    def __init__(self, url: str, titles: Callable[[], Mapping[str, str]]) -> None:
        super().__init__(url, engine_kwargs=engine_options(url))
        self._titles = titles

    def get_all_studies(self) -> list[FrozenStudy]:
        studies, titles = super().get_all_studies(), self._titles()
        for study in studies:
            if title := titles.get(study.study_name.partition("/")[0]):
                study.study_name = f"{title} · {study.study_name}"
            if score := study.user_attrs.get("score"):
                name = "minus " * score["maximize"] + plain(score["name"])
                study.system_attrs["study:metric_names"] = [name]
        return studies

    def get_best_trial(self, study_id: int) -> FrozenTrial:
        stored = self.get_all_trials(study_id, states=[TrialState.COMPLETE])
        trials = [Trial(**each.system_attrs[RECORD]["trial"]) for each in stored]
        for _, number in recommended_trials(self.get_study_user_attrs(study_id), trials):
            return next(each for each in stored if each.number == number)
        return super().get_best_trial(study_id)

    def get_all_trials(
        self, study_id: int, deepcopy: bool = True, states: Container[TrialState] | None = None
    ) -> list[FrozenTrial]:
        trials = super().get_all_trials(study_id, deepcopy, states)
        curves = [trial.intermediate_values for trial in trials if trial.intermediate_values]
        if not curves:
            return trials
        start = curves[0][min(curves[0])]
        return [_below(trial, start + HEADROOM * (abs(start) or 1)) for trial in trials]


def _below(trial: FrozenTrial, ceiling: float) -> FrozenTrial:
    """One blow-up on the shared axis would flatten all other curves."""
    shown = copy.copy(trial)
    values = trial.intermediate_values
    shown.intermediate_values = {step: loss for step, loss in values.items() if loss <= ceiling}
    return shown

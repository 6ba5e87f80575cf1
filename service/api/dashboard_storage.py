"""The stored trials as the dashboard should show them. Nothing here is written back."""

import copy
from collections.abc import Container
from contextlib import suppress
from contextvars import ContextVar
from itertools import groupby

from optuna.storages import RDBStorage
from optuna.study._frozen import FrozenStudy
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy import select

from halfstep.service.errors import NotFoundError
from halfstep.service.jobs.records import Jobs
from halfstep.studies.report.drawing import plain
from halfstep.studies.report.trial_table import recommended_trials
from halfstep.studies.results import Trial
from halfstep.studies.storage.database import engine_options
from halfstep.studies.storage.optuna_rows import DIRECTIONS, STUDIES
from halfstep.studies.storage.record import RECORD

HEADROOM = 2
"""A curve is drawn up to this many start losses above the start."""


class ShownStorage(RDBStorage):
    """Studies bear their jobs' titles, and the best trial is the recommended one."""

    def __init__(self, url: str, jobs: Jobs) -> None:
        super().__init__(url, engine_kwargs=engine_options(url))
        self._jobs = jobs
        self.asked_for = ContextVar[int]("asked_for")
        """The study that the request under way is about."""

    def summaries(self) -> list[dict[str, object]]:
        """The list of studies. Where it has no attributes, a study's page shows its own."""
        query = select(STUDIES, DIRECTIONS.c.direction).order_by(
            *DIRECTIONS.c["study_id", "objective"]
        )
        with self.engine.connect() as connection:
            rows = connection.execute(
                query.where(STUDIES.c.study_id == DIRECTIONS.c.study_id)
            ).all()
        titles = self._jobs.titles()
        return [
            {
                "study_id": study_id,
                "study_name": _titled(name, titles.get(_job_of(name))),
                "directions": [direction.lower() for _, _, direction in own],
                "is_preferential": False,
            }
            for (study_id, name), own in groupby(rows, lambda row: row[:2])
        ]

    def get_all_studies(self) -> list[FrozenStudy]:
        """Only the one that is asked for: the dashboard finds it by reading them all."""
        study_id = self.asked_for.get()
        name, title = self.get_study_name_from_id(study_id), None
        with suppress(NotFoundError):
            title = self._jobs.get(_job_of(name)).title
        shown, system = self.get_study_user_attrs(study_id), self.get_study_system_attrs(study_id)
        if score := shown.get("score"):
            system["study:metric_names"] = ["minus " * score["maximize"] + plain(score["name"])]
        directions = self.get_study_directions(study_id)
        return [
            FrozenStudy(_titled(name, title), None, shown, system, study_id, directions=directions)
        ]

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


def _job_of(study_name: str) -> str:
    return study_name.partition("/")[0]


def _titled(study_name: str, title: str | None) -> str:
    return f"{title} · {study_name}" if title else study_name


def _below(trial: FrozenTrial, ceiling: float) -> FrozenTrial:
    """One blow-up on the shared axis would flatten all other curves."""
    shown = copy.copy(trial)
    values = trial.intermediate_values
    shown.intermediate_values = {step: loss for step, loss in values.items() if loss <= ceiling}
    return shown

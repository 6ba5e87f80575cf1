"""The answer that a schedule keeps, and how far each run moves it."""

import time
from typing import Any

from sqlalchemy import Connection, RowMapping, select

from halfstep.service.db.tables import schedules
from halfstep.service.models import Drift
from halfstep.studies.settings.code import CodeProblem
from halfstep.studies.settings.space import Range
from halfstep.studies.spec import PROBLEMS


def is_answer(result: dict[str, Any]) -> bool:
    """Whether a schedule may publish a result."""
    return result["recommended"] is not None and result.get("ended_by") != "failures"


def starting_from(answer: dict[str, Any], spec: dict[str, Any]) -> dict[str, Any]:
    """A stored spec whose search begins at the last answer: its step size and its setting."""
    spec = {**spec, "search": {**spec["search"], "start": answer["recommended"]}}
    if not (
        spec.get("hyperparameters") and isinstance(PROBLEMS.parse(spec["problem"]), CodeProblem)
    ):
        return spec
    space = dict(spec["hyperparameters"]["space"])
    for name, value in _setting(answer).items():
        if Range.parse(space[name]).holds(value):
            space[name] = {**space[name], "current": value}
    return {**spec, "hyperparameters": {**spec["hyperparameters"], "space": space}}


def take_answer(connection: Connection, job: RowMapping, result: dict[str, Any]) -> dict[str, Any]:
    """Make a good `result` its schedule's answer, raise any alarm, and return it with `drift`."""
    same = (schedules.c.name == job["schedule"]) & (schedules.c.edition == job["schedule_edition"])
    previous = connection.scalar(select(schedules.c.answer).where(same))
    moved = previous and drift(previous, result)
    result = {**result, "drift": moved and moved.model_dump()}
    change, now = schedules.update().where(same), time.time()
    source = {"job": job["id"], "dataset_version": job["dataset_version"]}
    if is_answer(result):
        connection.execute(change.values(answer={**result, **source, "finished_at": now}))
    if moved and moved.previous_would_diverge:
        alarm = {**source, "at": now, "step_size": moved.previous_recommended}
        connection.execute(change.values(alarm=alarm))
    return result


def drift(previous: dict[str, Any], result: dict[str, Any]) -> Drift:
    """Compare a result with the answer before it."""
    now = _measured_at(_setting(previous), result)
    before, edge = previous["gamma_div"], now.get("gamma_div")
    if previous.get("runs") is None and now.get("cause") != "blew_up":
        # That answer was measured before a collapse or a crash counted as the edge.
        edge = None
    # Inside the bracket nothing is known, and a false alarm costs less than a missed one.
    unsafe = edge is not None and previous["recommended"] > (now["largest_stable"] or 0)
    return Drift(
        previous_job=previous["job"],
        previous_recommended=previous["recommended"],
        previous_gamma_div=before,
        ratio=edge / before if edge and before else None,
        previous_would_diverge=unsafe or result["outcome"] == "all_diverged",
    )


def _setting(result: dict[str, Any]) -> dict[str, Any]:
    setting: dict[str, Any] = result["details"].get("setting", {})
    return setting


def _measured_at(setting: dict[str, Any], result: dict[str, Any]) -> dict[str, Any]:
    """What `result` found of the edge at `setting`, if anything: each setting has its own."""
    if _setting(result) in (setting, {}):
        return result
    details = result["details"]
    others = [*details.get("settings", ()), details.get("rate_alone", {})]
    return next((each for each in others if each.get("setting") == setting), {})

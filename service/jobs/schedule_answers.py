"""The answer that a schedule keeps, and how far each run moves it."""

import time
from typing import Any

from sqlalchemy import Connection, RowMapping, select

from halfstep.service.db.tables import schedules
from halfstep.service.models import Drift


def take_answer(connection: Connection, job: RowMapping, result: dict[str, Any]) -> dict[str, Any]:
    """Make a good `result` its schedule's answer, and return it with its `drift`."""
    same = (schedules.c.name == job["schedule"]) & (schedules.c.edition == job["schedule_edition"])
    previous = connection.scalar(select(schedules.c.answer).where(same))
    result = {**result, "drift": previous and drift(previous, result).model_dump()}
    if result["recommended"] is not None and result["ended_by"] != "failures":
        source = {"job": job["id"], "dataset_version": job["dataset_version"]}
        answer = {**result, **source, "finished_at": time.time()}
        connection.execute(schedules.update().where(same).values(answer=answer))
    return result


def drift(previous: dict[str, Any], result: dict[str, Any]) -> Drift:
    """Compare a result with the answer before it."""
    before, edge = previous["gamma_div"], result["gamma_div"]
    if previous.get("runs") is None and result["cause"] != "blew_up":
        # That answer was measured before a collapse or a crash counted as the edge.
        edge = None
    # Inside the bracket nothing is known, and a false alarm costs less than a missed one.
    unsafe = edge is not None and previous["recommended"] > (result["largest_stable"] or 0)
    return Drift(
        previous_job=previous["job"],
        previous_recommended=previous["recommended"],
        previous_gamma_div=before,
        ratio=edge / before if edge and before else None,
        previous_would_diverge=unsafe or result["outcome"] == "all_diverged",
    )

"""Hyperband (Li et al., 2018), with steps as the resource.

Optuna's own pruner is asynchronous, so how many trials survive depends on the order of their
reports. Here each rung is ranked as a whole.
"""

import math
from collections.abc import Iterator

from halfstep.studies.search.ledger import Entry, Ledger
from halfstep.studies.search.plan import Proposal
from halfstep.studies.search.settings import Hyperband


def brackets(settings: Hyperband, steps: int) -> list[list[tuple[int, int]]]:
    """Each bracket's rungs, as the number of trials and the steps that they run to."""
    eta = settings.factor
    top = max(s for s in range(settings.rungs) if eta**s <= steps)
    schedule = []
    for s in range(top, -1, -1):
        trials = -(-(top + 1) * eta**s // (s + 1))
        schedule.append([(trials // eta**i, round(steps / eta ** (s - i))) for i in range(s + 1)])
    return schedule


def hyperband(settings: Hyperband, ledger: Ledger) -> Iterator[list[Proposal]]:
    """Propose each rung of each bracket in turn."""
    for bracket, ((trials, steps), *rungs) in enumerate(brackets(settings, ledger.plan.steps)):
        first = len(ledger.entries)
        yield [Proposal("search", None, steps=steps, bracket=bracket)] * trials
        alive = ledger.entries[first:]
        for trials, steps in rungs:
            alive = _survivors(ledger, alive, trials)
            yield [
                Proposal("search", None, steps=steps, bracket=bracket, resumes=entry.task.number)
                for entry in alive
            ]


def _survivors(ledger: Ledger, entries: list[Entry], count: int) -> list[Entry]:
    """The `count` trials with the lowest loss, leaving out those that diverged or failed."""

    def rank(entry: Entry) -> tuple[float, float]:
        loss = entry.rungs[-1].tail
        return math.inf if loss is None else loss, entry.task.step_size

    sound = [e for e in entries if ledger.standing(e) == "pruned"]
    return sorted((e for e in sound if e.rungs[-1].ending == "complete"), key=rank)[:count]

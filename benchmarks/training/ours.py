"""halfstep, called as a user calls it."""

from halfstep.studies import tune

from .replay import Answer, Replay

BUDGETS = (3, 5)
"""Those of the peers' budgets that bind."""


def halfstep(replay: Replay, *, current: bool) -> dict[str, Answer]:
    if current:
        return {"halfstep": _answer(replay, current=replay.sweep.usual)}
    return {"halfstep with no rate given": _answer(replay)}


def on_budgets(replay: Replay) -> dict[str, Answer]:
    return {
        f"halfstep on a budget, {runs} runs": _answer(
            Replay(replay.sweep, replay.first_seed), current=replay.sweep.usual, max_runs=runs
        )
        for runs in BUDGETS
    }


def _answer(replay: Replay, **search: float) -> Answer:
    result = tune(replay.train, search=search)
    return Answer(result.recommended, replay.cost, result.largest_stable, result.gamma_div)

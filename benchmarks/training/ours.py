"""halfstep, called as a user calls it, on its default settings."""

from halfstep.studies import tune

from .replay import Answer, Replay


def halfstep(replay: Replay, *, current: bool) -> dict[str, Answer]:
    search = {"current": replay.sweep.usual} if current else {}
    result = tune(replay.train, search=search)
    answer = Answer(result.recommended, replay.cost, result.largest_stable, result.gamma_div)
    return {"halfstep, current" if current else "halfstep": answer}

"""halfstep's joint search with its defaults, from the same values in use as the peers."""

from halfstep.studies import StudyResult, tune

from .training import Training

BUDGET = 20


def study(training: Training) -> StudyResult:
    return tune(
        training.train,
        hyperparameters={"space": training.space.ranges},
        search={"current": training.usual, "max_runs": BUDGET},
    )


def search(training: Training) -> dict[str, float]:
    """The judged loss of its answer, and of the best rate alone."""
    result = study(training)
    alone = result.details.get("rate_alone") or {"step_size": None, "setting": {}}
    assert training.cost <= BUDGET + 1
    return {
        f"halfstep, {BUDGET} runs": training.judge(
            result.recommended, result.details.get("setting", {})
        ),
        "the rate alone": training.judge(alone["step_size"], alone["setting"]),
    }

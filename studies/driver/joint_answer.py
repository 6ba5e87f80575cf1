"""The answer of a joint search: that of the winning setting, and what it gains."""

import statistics
from collections.abc import Iterator
from typing import Any

from halfstep.studies.analysis.losses import Losses
from halfstep.studies.driver.answer import answer, current_run
from halfstep.studies.results import StudyResult
from halfstep.studies.search.joint.finalists import beats, finalists, gains, is_checked
from halfstep.studies.search.joint.ledger import JointLedger, SettingLedger
from halfstep.studies.search.joint.standing import Standing
from halfstep.studies.search.space import key
from halfstep.studies.search.tasks import Setting

BY_TRAINING_LOSS = (
    "The code gave one loss, and settings were ranked by it. If it is the training loss, the winner"
    " may overfit: give a validation loss too."
)
UNCHECKED = (
    "Another setting scored better, but the search ended before it had been checked, so it is not"
    " recommended. Go on with a larger budget."
)
NO_EFFECT = (
    "At {}, the losses were exactly those of the setting to begin with. Check that the value"
    " reaches the training, and that nothing sets it again."
)


def joint_answer(ledger: JointLedger, name: str, *, out_of_budget: bool) -> StudyResult:
    """The result of the trials in `ledger`."""
    base = ledger.base
    leader = next(finalists(ledger)) if ledger.explored else base
    better = not leader.is_base and beats(leader, base)
    winner = leader if better and is_checked(leader, base) else base
    no_room = bool(base.evidence.choice and not ledger.explored)
    result = answer(winner, name, out_of_budget=out_of_budget or no_room)
    update: dict[str, Any] = {
        "total_steps": ledger.total_steps,
        "runs": ledger.runs,
        "current": current_run(base),
        "notes": [
            *result.notes,
            *[UNCHECKED] * (better and winner is base),
            *_notes(ledger, winner),
        ],
    }
    if result.recommended:
        update["reason"] = f"{_why(ledger, winner)} {result.reason}"
        update["details"] = _details(ledger, winner)
    return result.model_copy(update=update)


def listed(setting: Setting) -> str:
    return ", ".join(f"{name} = {value}" for name, value in setting.items())


def _why(ledger: JointLedger, winner: SettingLedger) -> str:
    count = len(ledger.settings)
    if count == 1 or not ledger.explored:
        return "No other setting was tried."
    if ledger.others_all_failed:
        return "The code failed at every other setting, so only the step size was tuned."
    if winner.is_base:
        return f"Of {count} settings, none was shown to do better than the one to begin with."
    return f"Of {count} settings, this one did best."


def _details(ledger: JointLedger, winner: SettingLedger) -> dict[str, Any]:
    alone = ledger.base
    choice, found = alone.evidence.choice, gains(winner, alone)
    assert choice is not None
    series = alone.evidence.series(choice)
    assert series is not None
    details: dict[str, Any] = {
        "setting": winner.plan.setting,
        "rate_alone": {
            "setting": alone.plan.setting,
            "step_size": choice.step_size,
            "score": series.shown(series.tail),
            "gamma_div": alone.evidence.gamma_div,
            "largest_stable": alone.evidence.largest_stable,
            "cause": alone.evidence.cause,
        },
        # The study's own seed chose the winner, and so flatters it.
        "gain": statistics.fmean(found[1:] or found),
    }
    ran = {key(entry.task.setting) for entry, losses in ledger.ended if losses.ending != "failed"}
    if len(ran) > len(winner.plan.setting) + 1:
        details["importances"] = Standing(ledger).importances()
    return details


def _notes(ledger: JointLedger, winner: SettingLedger) -> Iterator[str]:
    own = key(winner.plan.setting)
    others = [entry for entry in ledger.entries if key(entry.task.setting) != own]
    if failed := [entry for entry in others if ledger.verdict(entry) == "failed"]:
        first = ledger.trial(failed[0], "")
        cause = f"At {listed(first.setting)}: {first.message}"
        yield f"{len(failed)} trial(s) of other settings failed. {cause}"
    if ignored := _without_effect(ledger):
        yield NO_EFFECT.format(listed(ignored))
    choice = winner.evidence.choice
    if choice is None or winner.is_base:
        return
    series = winner.evidence.series(choice)
    if series and series is choice.losses and not (series.held_out or series.maximized):
        yield BY_TRAINING_LOSS


def _without_effect(ledger: JointLedger) -> Setting:
    """What differs in a run that is the very same as the base's at that step size."""
    base = ledger.base
    known = {(entry.task.step_size, _course(losses)) for entry, losses in base.whole}
    for entry, losses in ledger.whole:
        if (entry.task.step_size, _course(losses)) in known and losses.count > 1:
            setting = entry.task.setting.items()
            if changed := {k: value for k, value in setting if value != base.plan.setting[k]}:
                return changed
    return {}


def _course(losses: Losses) -> object:
    return losses.curve, losses.score and losses.score.curve

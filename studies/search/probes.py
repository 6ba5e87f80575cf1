"""Short runs that check the ground under a search of users' code, and what they refuse."""

import math
from itertools import dropwhile, pairwise

from halfstep.optimizers.errors import InputError
from halfstep.studies.analysis import misuse
from halfstep.studies.analysis.baseline import BATCHES, agree, fell, repeatable
from halfstep.studies.analysis.failures import persistent_crashes
from halfstep.studies.analysis.losses import Losses
from halfstep.studies.search.ledger import Entry, Ledger
from halfstep.studies.search.plan import Proposal

TINY_STEP_SIZES = (1e-20, 1e-12, 1e-8)
"""Too small to train. The later ones serve code that fails on the first."""
SHORT_PROBE = 32
FIRST_PROBES, MOST_PROBES = 3, 12
PATIENCE = 4
"""Failed trials in a row after which a step size that worked is tried again."""

IGNORED = (
    "the loss ignores the step size: it was the same from {:.2g} to {:.2g}."
    " Check that the step size reaches the optimizer, and that nothing sets it again afterwards"
)
SHARED = (
    "a trial started where an earlier one ended: the first loss was {:.4g}, and is now {:.4g}."
    " Build the model afresh in each trial, and keep checkpoints in {{trial_dir}}"
)


def probes(ledger: Ledger) -> list[Proposal]:
    """The probes that are needed before the search goes on. Raises if it cannot."""
    if ledger.plan.traits.measures_start or not ledger.ended:
        return []
    told, plan = ledger.evidence.told, ledger.plan
    if misuse.ignores_step_size(told, plan.search.bounds, flat=plan.traits.may_drop_step_size):
        raise InputError(IGNORED.format(told[0].step_size, told[-1].step_size))
    return of_crashes(ledger) or _of_start(ledger) or _of_state(ledger) or _of_seeds(ledger)


def broken(ledger: Ledger) -> bool:
    """Whether the code now fails even at a step size at which it worked."""
    if not ledger.ended:
        return False
    entry, losses = ledger.ended[-1]
    return entry.proposal.purpose == "check" and losses.ending == "failed"


def _tiny(ledger: Ledger, length: int, seed: int | None = None) -> list[Proposal]:
    """A run that does not train, unless the code fails at every such step size."""
    plan = ledger.plan
    earlier = ledger.probes(plan.seed if seed is None else seed)
    failures = sum(probe.ending == "failed" for probe in earlier)
    if failures >= len(TINY_STEP_SIZES):
        return []
    (step_size,) = plan.bounded([TINY_STEP_SIZES[failures]])
    # The user's lower bound may well train, and then only the first loss is near the start.
    trains = step_size > TINY_STEP_SIZES[-1]
    return [Proposal("baseline", step_size, seed, max_losses=1 if trains else length)]


def of_crashes(ledger: Ledger) -> list[Proposal]:
    """After crashes, find out whether the step size is to blame: try one that is known to work."""
    evidence, last = ledger.evidence, [losses for _, losses in ledger.ended[-PATIENCE:]]
    if all(losses.ending == "failed" for _, losses in ledger.ended):
        if wanted := _tiny(ledger, max(losses.steps for losses in last) + 1):
            return wanted
        raise InputError(f"the training failed at every try: {ledger.ended[0][1].message}")
    crashes = persistent_crashes({run: verdict for run, (verdict, _) in evidence.judged.items()})
    in_a_row = len(last) == PATIENCE and all(losses.ending == "failed" for losses in last)
    if not evidence.stable or not (crashes or in_a_row):
        return []
    further = max(losses.steps for losses in [run.losses for run in crashes] or last) + 1
    return [Proposal("check", (evidence.leader or evidence.stable[0]).step_size, None, further)]


def _of_start(ledger: Ledger) -> list[Proposal]:
    """Measure the loss at the start, as far as the curves do not show it."""
    evidence, length = ledger.evidence, ledger.length
    if length is None:
        return []
    runs = [run.losses for run in evidence.runs if run.primary and run.losses.count]
    made = [probe for probe in ledger.probes(ledger.plan.seed) if probe.ending != "failed"]
    short = min(max(length // 8, 1), SHORT_PROBE)
    whole = any(probe.steps >= length for probe in made)
    if evidence.in_doubt and len(made) < MOST_PROBES and not (whole and repeatable(made)):
        return _tiny(ledger, length)
    if not made and agree(runs):
        return []
    # Only further probes show how much starts differ by chance.
    enough = 2 if repeatable(made) else 2 * FIRST_PROBES if evidence.by_chance else FIRST_PROBES
    # Runs in lanes round otherwise than a probe does, so they are compared among themselves.
    if len(seen := runs if len(runs) > 1 else runs + made) > 1 and repeatable(seen):
        enough = 1
    falls = any(map(fell, runs))
    if len(runs) == 1 and not falls:
        # With no curve to go by, the next probe shows what the next run leaves behind.
        enough = 1
    if falls:
        short = short // 4 if length >= BATCHES else 1
    at_once = min(enough - len(made), ledger.plan.width, 2)
    return _tiny(ledger, short) * at_once


def _of_state(ledger: Ledger) -> list[Proposal]:
    """If a trial seems to start where the first one ended, probe, and then begin that one again."""
    trials = [
        (entry, losses)
        for entry, losses in ledger.ended
        if entry.task.seed == ledger.plan.seed and losses.ending != "failed"
    ]
    _refuse_probes_that_follow_runs(trials)
    if not (trials := list(dropwhile(lambda trial: not _trained(*trial), trials))):
        return []
    (entry, first), *later = trials
    if not any(misuse.starts_trained(losses, first) for _, losses in later):
        return []
    made = [losses for other, losses in later if other.proposal.purpose == "baseline"]
    if not made:
        return _tiny(ledger, 1)
    if not all(misuse.starts_trained(probe, first) for probe in made):
        return []
    repeat = Proposal("check", entry.task.step_size, max_losses=1)
    again = next((losses for other, losses in later if other.proposal == repeat), None)
    if again is None:
        return [repeat]
    if misuse.starts_trained(again, first) and misuse.start_together([*made, again], first):
        raise InputError(SHARED.format(first.head[0], (*again.head, math.nan)[0]))
    return []


def _trained(entry: Entry, losses: Losses) -> bool:
    return not entry.proposal.probes and losses.ending == "complete" and fell(losses)


def _refuse_probes_that_follow_runs(trials: list[tuple[Entry, Losses]]) -> None:
    """Code that gives too few losses to show a fall can show in this way that it shares state."""
    pairs = [
        (run, probe)
        for (earlier, run), (later, probe) in pairwise(trials)
        if later.proposal.purpose == "baseline" and not earlier.proposal.probes
        if run.count and probe.count
    ]
    if misuse.follow_runs(pairs):
        raise InputError(SHARED.format(pairs[0][1].head[0], pairs[-1][1].head[0]))


def _of_seeds(ledger: Ledger) -> list[Proposal]:
    """A further seed that seems to diverge may only have started from a higher loss."""
    for run in ledger.evidence.diverged:
        seed = ledger.entries[run.number].task.seed
        if run.finished and not run.primary and not ledger.probes(seed):
            return _tiny(ledger, min(max(run.losses.steps // 8, 1), SHORT_PROBE), seed)
    return []

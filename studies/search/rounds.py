"""A whole search, as rounds of proposals: baseline, opening, ending."""

import math
from collections.abc import Iterator

from halfstep.optimizers.errors import InputError
from halfstep.studies.analysis.baseline import (
    FIRST_PROBES,
    PROBE_STEP_SIZES,
    next_probe,
    repeatable,
)
from halfstep.studies.analysis.verdict import fell
from halfstep.studies.search import pilot
from halfstep.studies.search.ledger import Ledger
from halfstep.studies.search.opening import opening
from halfstep.studies.search.plan import Proposal
from halfstep.studies.search.refinement import Refinement

Rounds = Iterator[list[Proposal]]

IGNORED = (
    "the loss ignores the step size: it fell just as it does at {:g}, which is too small to train."
    " Check that the step size reaches the optimizer, and that nothing sets it again afterwards"
)
SHARED = (
    "a trial started where an earlier one ended: the first loss was {:.4g}, and is now {:.4g}."
    " Build the model afresh in each trial, and keep checkpoints in {{trial_dir}}"
)


def rounds(ledger: Ledger) -> Rounds:
    """Yield each round. The ledger must hold its losses before the next is asked for."""
    if ledger.plan.traits.measures_start:
        yield from _search(ledger)
        return
    yield from _measure_baseline(ledger, ledger.plan.seed)
    if ledger.start is None:
        return
    checked = False
    for proposals in _search(ledger):
        yield proposals
        _refuse_ignored_step_size(ledger)
        if proposals and proposals[0].bracket is None:
            for seed in (ledger.plan.seed, *_seeds_in_doubt(ledger, len(proposals))):
                yield from _measure_baseline(ledger, seed)
            if ledger.evidence.diverged and not checked:
                checked = True
                yield from _refuse_shared_state(ledger)
    if not checked and ledger.evidence.best:
        yield from _refuse_shared_state(ledger)


def _search(ledger: Ledger) -> Rounds:
    yield from pilot.piloted(ledger) if pilot.worthwhile(ledger.plan) else opening(ledger)
    while ledger.plan.search.refine and (proposals := Refinement(ledger).next_round()):
        yield proposals


def _measure_baseline(ledger: Ledger, seed: int) -> Rounds:
    """Probe until the baseline is known as well as the runs so far require."""
    plan = ledger.plan
    at_once = min(plan.width, FIRST_PROBES)
    while True:
        failed = [probe for probe in ledger.probes(seed) if probe.ending == "failed"]
        sound = [probe for probe in ledger.probes(seed) if probe.ending != "failed"]
        failed_rounds = len(failed) // at_once
        if failed_rounds >= len(PROBE_STEP_SIZES):
            if sound or seed != plan.seed:
                return
            raise InputError(f"the training failed at every try: {failed[-1].message}")
        evidence = ledger.evidence
        length = next_probe(sound, in_doubt=evidence.in_doubt, by_chance=evidence.by_chance)
        if length is None:
            return
        (step_size,) = plan.bounded([PROBE_STEP_SIZES[failed_rounds]])
        # The user's lower bound may well train, and then only the first loss is near the start.
        trains = step_size > PROBE_STEP_SIZES[-1]
        probe = Proposal("baseline", step_size, seed, max_losses=1 if trains else length)
        yield [probe] * (1 if sound else at_once)


def _seeds_in_doubt(ledger: Ledger, latest: int) -> list[int]:
    """Further seeds that seem to diverge, but may only have started from a higher loss."""
    return [
        entry.task.seed
        for entry in ledger.entries[-latest:]
        if entry.proposal.purpose == "confirm"
        and entry.rungs[-1].ending == "complete"
        and ledger.standing(entry) == "diverged"
    ]


def _refuse_shared_state(ledger: Ledger) -> Rounds:
    """After some training, code that gave one first loss each time must give it again."""
    seed, best = ledger.plan.seed, ledger.evidence.best
    earlier = [
        e for e in ledger.entries if e.proposal.purpose == "baseline" and e.task.seed == seed
    ]
    sound = [entry for entry in earlier if entry.rungs[-1].curve]
    room = len(ledger.entries) < ledger.plan.search.max_trials
    if not room or not repeatable([entry.rungs[-1] for entry in sound]):
        return
    yield [Proposal("baseline", sound[0].task.step_size, seed, max_losses=1)]
    first, again = sound[0].rungs[-1].curve[0][1], ledger.entries[-1].rungs[-1]
    now = math.inf if again.ending == "not_finite" else again.final
    if now is not None and abs(now - first) > (best.progress if best else abs(first)) / 10:
        raise InputError(SHARED.format(first, now))


def _refuse_ignored_step_size(ledger: Ledger) -> None:
    """Training goes on at a step size too small for it, or alike at every step size."""
    evidence, tiny = ledger.evidence, PROBE_STEP_SIZES[0]
    at_tiny = [run.losses for run in evidence.near_best if run.step_size <= tiny]
    alike = len(evidence.told) > 1 and len({run.losses.curve for run in evidence.told}) == 1
    if evidence.told and len(evidence.near_best) == len(evidence.told):
        # Noisy runs never match exactly, but they tie, from a small step size up to a large one.
        alike |= evidence.told[0].step_size <= 1e-3 and evidence.told[-1].step_size >= 0.2
    if any(map(fell, at_tiny + (ledger.probes(ledger.plan.seed) if alike else []))):
        raise InputError(IGNORED.format(tiny))

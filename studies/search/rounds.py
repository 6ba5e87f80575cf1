"""A whole search, as rounds of proposals: baseline, opening, ending."""

from collections.abc import Iterator

from halfstep.optimizers.errors import InputError
from halfstep.studies import baseline
from halfstep.studies.ledger import Ledger
from halfstep.studies.search.ending import Ending
from halfstep.studies.search.opening import opening
from halfstep.studies.search.plan import Proposal
from halfstep.studies.verdict import CLEAR

IGNORED = (
    "the loss ignores the step size: it fell just as it does at {:g}, which is too small to train."
    " Check that the step size reaches the optimizer, and that nothing sets it again afterwards"
)


def rounds(ledger: Ledger) -> Iterator[list[Proposal]]:
    """Yield each round. The ledger must hold its losses before the next is asked for."""
    plan = ledger.plan
    measured = not plan.traits.measures_start
    if measured:
        yield from _measure_baseline(ledger, plan.seed)
        if ledger.start is None:
            return
    for proposals in opening(ledger):
        yield proposals
        if measured:
            _refuse_ignored_step_size(ledger)
    while plan.search.refine and (proposals := Ending(ledger).next_round()):
        yield proposals
        if measured:
            _refuse_ignored_step_size(ledger)
            for seed in _seeds_in_doubt(ledger, len(proposals)):
                yield from _measure_baseline(ledger, seed)


def _measure_baseline(ledger: Ledger, seed: int) -> Iterator[list[Proposal]]:
    low = ledger.plan.search.low
    while not baseline.settled(probes := ledger.probes(seed)):
        failures = sum(probe.ending == "failed" for probe in probes)
        if failures == len(baseline.PROBE_STEP_SIZES):
            if seed != ledger.plan.seed or failures < len(probes):
                return
            raise InputError(f"the training failed at every try: {probes[-1].message}")
        tiny = baseline.PROBE_STEP_SIZES[failures]
        # The user's lower bound may well train, and then only the first loss is near the start.
        count = 1 if low and low > baseline.PROBE_STEP_SIZES[-1] else baseline.PROBE_LOSSES
        (step_size,) = ledger.plan.bounded([tiny])
        yield [Proposal("baseline", step_size, seed, max_losses=count)]


def _seeds_in_doubt(ledger: Ledger, latest: int) -> list[int]:
    """Further seeds that seem to diverge, but may only have started from a higher loss."""
    return [
        entry.task.seed
        for entry in ledger.entries[-latest:]
        if entry.proposal.purpose == "confirm"
        and entry.rungs[-1].ending == "complete"
        and ledger.standing(entry) == "diverged"
    ]


def _refuse_ignored_step_size(ledger: Ledger) -> None:
    evidence, tiny = ledger.evidence, baseline.PROBE_STEP_SIZES[0]
    if evidence.near_best and evidence.near_best[0].step_size <= tiny:
        raise InputError(IGNORED.format(tiny))
    probe = ledger.probes(ledger.plan.seed)[-1]
    if probe.tail is None or probe.curve[0][1] - probe.tail <= CLEAR * probe.scatter:
        return
    if len(evidence.stable) > 1 and evidence.best is not None:
        lowest, highest = evidence.stable[0], evidence.stable[-1]
        if lowest.losses.curve == highest.losses.curve and len(evidence.stable) == len(
            evidence.told
        ):
            raise InputError(IGNORED.format(tiny))

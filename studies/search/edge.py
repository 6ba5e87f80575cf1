"""The edge search, which is also how every other search ends.

It walks to the best score, then closes the bracket around the edge. Each round is worked out afresh
from the evidence, so a verdict that a later run revises sends it back to the stage that it needs.
"""

from collections.abc import Callable, Iterator

from halfstep.studies.analysis import valley
from halfstep.studies.analysis.losses import HEAD
from halfstep.studies.results import Purpose
from halfstep.studies.search import bracket, walk
from halfstep.studies.search.ledger import Ledger
from halfstep.studies.search.moves import Moves
from halfstep.studies.search.plan import Proposal

Stages = Iterator[tuple[Purpose, list[float]]]


def next_round(ledger: Ledger) -> list[Proposal]:
    """Up to a round's worth of proposals, the most useful first; none when the study is done."""
    return _round(ledger, _stages)


def checking_round(ledger: Ledger) -> list[Proposal]:
    """The same without the walk, for a step size that was found in another way."""
    return _round(ledger, _edge_stages) if ledger.evidence.best else []


def _round(ledger: Ledger, stages: Callable[[Ledger, Moves], Stages]) -> list[Proposal]:
    moves, plan = Moves(ledger), ledger.plan
    pruned = {run.step_size for run in ledger.evidence.runs if run.losses.ending == "pruned"}
    found: dict[float, Proposal] = {}
    for purpose, step_sizes in stages(ledger, moves):
        for size in moves.fresh(step_sizes):
            # One that was pruned, and is wanted again, is needed whole.
            prunable = not (plan.traits.cheap or size in pruned)
            found.setdefault(size, Proposal(purpose, size, prunable=prunable))
        if len(found) >= plan.width:
            break
    return list(found.values())[: plan.width] or _finish_edge(ledger) or confirm(ledger)


def surrounded(ledger: Ledger) -> bool:
    """Whether the best run has worse ones, or a bound, on both sides."""
    leader, (low, high) = ledger.evidence.leader, ledger.plan.search.bounds
    if leader is None:
        return False
    lower, upper = valley.neighbours(ledger.evidence, leader)
    above = upper is not None or leader.step_size >= high or leader.losses.saturated
    return above and (lower is not None or leader.step_size <= low)


def recommendation_stands(ledger: Ledger) -> bool:
    """Whether only the edge is left to find, and finding it is unlikely to change the answer."""
    evidence, moves = ledger.evidence, Moves(ledger)
    if evidence.leader is not evidence.choice or evidence.leader in evidence.below_edge[-1:]:
        return False
    return surrounded(ledger) and not moves.fresh([*walk.walk(moves), *_vertex(ledger, moves)])


def _stages(ledger: Ledger, moves: Moves) -> Stages:
    if ledger.evidence.best is None:
        yield "widen", walk.find_progress(moves)
        return
    walking = moves.fresh(walk.walk(moves))
    yield ("search", walking) if walking else ("below", _vertex(ledger, moves))
    yield from _edge_stages(ledger, moves)


def _edge_stages(ledger: Ledger, moves: Moves) -> Stages:
    yield "widen", bracket.find_edge(moves)
    narrowing = bracket.narrow(moves)
    yield ("narrow", narrowing) if narrowing else ("half", bracket.halve(moves))


def _vertex(ledger: Ledger, moves: Moves) -> list[float]:
    made = sum(entry.proposal.purpose == "below" for entry in ledger.entries)
    return walk.vertex(moves) if made < ledger.plan.vertices else []


def _finish_edge(ledger: Ledger) -> list[Proposal]:
    """When thorough, run a stopped edge in full: a decaying rate can revive a run."""
    edge = ledger.evidence.edge
    if edge is None or edge.losses.ending != "pruned" or not ledger.plan.search.thorough:
        return []
    return [Proposal("narrow", edge.step_size)]


def confirm(ledger: Ledger) -> list[Proposal]:
    """Run the choice on further seeds, unless its first losses show that the code ignores them."""
    evidence, plan, choice = ledger.evidence, ledger.plan, ledger.evidence.choice
    if choice is None or not plan.seeds:
        return []
    if not plan.traits.takes_seed:
        glances = (
            (entry.task.step_size, losses.head)
            for entry, losses in ledger.ended
            if entry.proposal.purpose == "check" and entry.task.seed == plan.seeds[0]
        )
        if (glance := next(glances, None)) is None:
            return [Proposal("check", choice.step_size, plan.seeds[0], max_losses=HEAD)]
        if glance in [(run.step_size, run.losses.head) for run in evidence.stable]:
            return []
    left = plan.seeds[len(evidence.seeds(choice.step_size)) :]
    return [Proposal("confirm", choice.step_size, seed) for seed in left[: plan.width]]

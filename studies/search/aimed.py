"""The edge search at a size where studies at other sizes have said what to expect."""

from dataclasses import replace

from halfstep.studies.search.edge import next_round, recommendation_stands
from halfstep.studies.search.ledger import Ledger
from halfstep.studies.search.plan import Proposal


def aimed_round(ledger: Ledger) -> list[Proposal]:
    """As `next_round`, but the start is surely run, and an outline keeps to the flanks."""
    plan, leader = ledger.plan, ledger.evidence.leader
    if all(entry.task.step_size != plan.origin for entry in ledger.entries):
        return [Proposal("search", plan.origin)]
    if plan.outline is None or leader is None:
        return next_round(ledger)
    if ledger.runs >= plan.outline and recommendation_stands(ledger):
        return []
    # A run that is stopped for trailing the leader does not show how far behind it would end.
    return [
        replace(proposal, prunable=False) if proposal.step_size < leader.step_size else proposal
        for proposal in next_round(ledger)
    ]

"""Which settings are checked at the end of a joint search, and which of them wins."""

from collections.abc import Iterator

from halfstep.studies.search.edge import checking_round, confirm
from halfstep.studies.search.joint.ledger import JointLedger, SettingLedger
from halfstep.studies.search.joint.standing import Standing


def finalists(ledger: JointLedger) -> Iterator[SettingLedger]:
    """The setting that leads and then, if it proves no better, the base."""
    leader = Standing(ledger).leader
    if leader and not (own := ledger.at(leader.setting)).is_base:
        yield (own := own.around(leader.step_size))
        if beats(own, ledger.base) and has_its_edge(own):
            return
    yield ledger.base


def beats(ledger: SettingLedger, base: SettingLedger) -> bool:
    """Whether its choice scores better than the base's, and does so again on further seeds."""
    found = gains(ledger, base)
    return bool(found) and found[0] > 0 and sum(found[1:] or found) > 0


def gains(ledger: SettingLedger, base: SettingLedger) -> list[float]:
    """By how much it does so: on the study's seed, and then on the further ones that both ran."""

    def scores(of: SettingLedger) -> list[float | None]:
        evidence, choice = of.evidence, of.evidence.choice
        runs = [choice, *evidence.seeds(choice.step_size)] if choice else []
        score = base.evidence.score
        return [score(run) if evidence.judged[run].verdict == "stable" else None for run in runs]

    pairs = zip(scores(ledger), scores(base), strict=False)
    return [alone - own for own, alone in pairs if own is not None and alone is not None]


def has_room(ledger: SettingLedger) -> bool:
    """Whether twice its choice, or more, was run and held."""
    choice = ledger.evidence.choice
    return bool(choice and (ledger.evidence.largest_stable or 0) >= 2 * choice.step_size)


def has_its_edge(ledger: SettingLedger) -> bool:
    """Whether its choice is known to lie at most at half of its own edge."""
    return bool(ledger.evidence.gamma_div or has_room(ledger) or not checking_round(ledger))


def heeds_seeds(base: SettingLedger) -> bool:
    """Whether the code is known to give another run on another seed."""
    awaits = any(proposal.purpose == "confirm" for proposal in confirm(base))
    return awaits or not all(run.primary for run in base.evidence.runs)


def is_checked(ledger: SettingLedger, base: SettingLedger) -> bool:
    """Whether it has its edge, and both have been run on the further seeds."""
    contested = not (heeds_seeds(base) and (confirm(ledger) or confirm(base)))
    return has_its_edge(ledger) and contested

"""Which settings are checked at the end of a joint search, and which of them wins."""

from collections.abc import Iterator

from halfstep.studies.search.edge import checking_round
from halfstep.studies.search.joint.ledger import JointLedger, SettingLedger
from halfstep.studies.search.joint.standing import Standing

CHOSEN = 0.5
"""The weight of a gain on the seed that chose the leader, against one on a further seed."""


def finalists(ledger: JointLedger) -> Iterator[SettingLedger]:
    """The setting that leads and then, if it proves no better, the base."""
    leader = Standing(ledger).leader
    if leader and not (own := ledger.at(leader.setting)).is_base:
        yield (own := own.around(leader.step_size))
        if beats(own, ledger.base):
            return
    yield ledger.base


def beats(ledger: SettingLedger, base: SettingLedger) -> bool:
    """Whether its choice scores better than the base's, and keeps a lead on further seeds."""
    found = gains(ledger, base)
    return bool(found) and found[0] > 0 and CHOSEN * found[0] + sum(found[1:]) > 0


def gains(ledger: SettingLedger, base: SettingLedger) -> list[float]:
    """By how much it does so: on the study's seed, and then on the further ones that both ran."""

    def scores(of: SettingLedger) -> list[float | None]:
        evidence, choice = of.evidence, of.evidence.choice
        runs = [choice, *evidence.seeds(choice.step_size)] if choice else []
        score = base.evidence.score
        return [score(run) if evidence.judged[run].verdict == "stable" else None for run in runs]

    pairs = zip(scores(ledger), scores(base), strict=False)
    return [alone - own for own, alone in pairs if own is not None and alone is not None]


def is_checked(ledger: SettingLedger) -> bool:
    """Whether its choice is known to lie at most at half of its own edge."""
    evidence = ledger.evidence
    room = evidence.choice and (evidence.largest_stable or 0) >= 2 * evidence.choice.step_size
    return bool(evidence.gamma_div or room or not checking_round(ledger))

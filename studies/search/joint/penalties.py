"""Settings that are meant to raise the training loss, and so cannot be chosen by it."""

import re
from collections.abc import Iterable

from halfstep.optimizers.errors import InputError
from halfstep.studies.analysis.losses import Losses

_PENALTY = re.compile(
    r"dropout|weight.?decay|drop.?(path|rate|prob)|(layer|p).?drop$|stochastic.?depth|keep.?prob"
    r"|label.?smooth|regulari[sz]|(?<![a-z])wd(?![a-z])"
    r"|(^|[.:])(w.?decay|l1|l2|reg|drop|ridge|lasso|mixup|cutmix).?(reg|penalty|alpha|lambda)?$",
    re.IGNORECASE,
)


def only_training_loss(run: Losses) -> bool:
    """Whether a run gave a loss as it went, and nothing else. One number may be any objective."""
    return run.count > 1 and not (run.score or run.held_out or run.maximized)


def refuse_penalties(names: Iterable[str], remedy: str) -> None:
    """Refuse a name such as `weight_decay` or `dropout`."""
    for name in filter(_PENALTY.search, names):
        rule = "the training loss always prefers the least regularisation, and there is no other"
        raise InputError(f"{rule}. {remedy}", f"hyperparameters.space.{name}")

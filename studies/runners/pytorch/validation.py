"""A model's mean loss, or score, over batches that it does not train on."""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import Any

import torch
from torch import Tensor

from halfstep.optimizers.errors import InputError
from halfstep.studies.runners.pytorch.feed import Feed, rows
from halfstep.studies.runners.pytorch.modes import eval_mode
from halfstep.studies.runners.pytorch.objective import Objective
from halfstep.studies.settings.code import InPython, Metric

FEWEST_PASSES, MOST_PASSES = 2, 10
MOST_UNCOUNTED = 1000
"""The batches that are read of a loader with no length, which may have no end."""

Weights = Mapping[str, Tensor]
"""Stand-ins for the model's weights and buffers, by their names in an `Objective`."""


class Validation:
    """Ranks runs by `score`, which is called as the loss is, or else by the loss."""

    def __init__(
        self,
        objective: Objective,
        feed: Feed,
        score: Callable[..., Any] | None,
        maximize: bool | None,
    ) -> None:
        self.objective = objective if score is None else objective.scored_by(score)
        self.feed = feed
        self.metric = Metric() if score is None else _metric(score, maximize)

    def due(self, steps: int, accumulate: int) -> set[int]:
        """The steps to validate after: fewer, where that would read more batches than training."""
        affordable = steps * accumulate // (self.feed.length or 1)
        passes = min(max(affordable, FEWEST_PASSES), MOST_PASSES)
        return {-(-steps * k // passes) for k in range(1, passes + 1)}

    def scores(self, lanes: Sequence[Weights], most: int | None = None) -> list[float]:
        """The mean for each lane, with each batch counted by its rows."""
        found, counts = [], []
        with eval_mode(self.objective.model), torch.no_grad():
            for batch in islice(self.feed.epoch(), most or self.feed.length or MOST_UNCOUNTED):
                found.append(torch.stack([self._score(weights, batch) for weights in lanes]))
                counts.append(rows(batch))
        shares = torch.tensor(counts, dtype=torch.float64) / sum(counts)
        return (shares @ torch.stack(found).cpu().double()).tolist()

    def _score(self, weights: Weights, batch: Any) -> Tensor:
        if not weights:
            return self.objective.forward(batch)
        # Not under vmap, so that a score may call `.item()` or NumPy.
        score: Tensor = torch.func.functional_call(
            self.objective, dict(weights), (self.feed.moved(batch),)
        )
        return score


def _metric(score: Callable[..., Any], maximize: bool | None) -> Metric:
    name = getattr(score, "__name__", type(score).__name__)
    name = f"val_{name if name.isidentifier() else 'score'}"[:200]
    if maximize is None and not InPython(metric=name).ranked_by.maximize:
        raise InputError("must say whether a higher score is better: True or False", "maximize")
    return Metric(name, maximize is not False)

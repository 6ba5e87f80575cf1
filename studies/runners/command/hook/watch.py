"""Reads what the hook reports from a trial's processes."""

import json
import os
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

STARTUP = Path(__file__).resolve().with_name("startup")
# A schedule may pass its declared peak between two steps.
NEAR_PEAK = 0.98
LOW_FLOOR = 0.02
"""A schedule that ends below this share of its peak has no floor that matters."""


def _tidy(rate: float) -> float:
    return float(f"{rate:.7g}")  # A tensor's 0.1 reads 0.10000000149.


@dataclass
class Optimizer:
    """What was seen of one optimizer. Its rates are the script's own, before any factor."""

    size: int
    declared: set[float] = field(default_factory=set)
    steps: int = 0
    peak: float = 0.0
    last: float = 0.0
    total: float = 0.0
    """The sum of every rate that it applied."""
    uniform: bool = True
    """Whether its parameter groups always had the same rate."""

    @property
    def written(self) -> float | None:
        """The peak as the script declares it. A Noam schedule, for one, declares only 1."""
        near = [rate for rate in self.declared if NEAR_PEAK * rate <= self.peak <= 1.000001 * rate]
        return _tidy(min(near)) if near and self.peak else None

    @property
    def rate(self) -> float:
        """Its rate, as a full run shows it."""
        return self.written or _tidy(self.peak)

    @property
    def intended(self) -> float:
        """Its rate, judging from a run that may have ended in warm-up."""
        above = [rate for rate in self.declared if rate >= self.peak == self.last]
        return _tidy(min(above)) if above else self.rate

    @property
    def ends_above_zero(self) -> bool:
        """Whether its schedule may have a floor. A decay to 0 stops one step short of it."""
        return max(LOW_FLOOR, 2 / self.steps) <= self.last / self.peak < 1

    def add(self, rates: list[float]) -> None:
        self.steps += 1
        if rates:
            self.last = max(rates)
            self.peak = max(self.peak, self.last)
            self.total += sum(rates)
            self.uniform &= len(set(rates) - {0.0}) <= 1


@dataclass
class Sight:
    """What the hook saw of one trial, apart from its losses."""

    optimizers: dict[str, Optimizer] = field(default_factory=dict)
    trains: bool = False
    """Whether an optimizer has been made, so that losses are to come."""
    has_loss: bool | None = None
    """None before the first step. A step that uses `autograd.grad` has no loss."""
    reads_step_size: bool = False
    """Whether the script asked for HALFSTEP_STEP_SIZE."""
    blind: str | None = None
    """Why some steps could not be seen."""
    overruled: str | None = None
    """An optimizer that sets its rate within its step, where no factor holds."""
    unsaved: str | None = None
    """A path that `torch.save` could not write."""

    @property
    def stepped(self) -> list[Optimizer]:
        """The optimizers that applied a rate, from the one that did most of the training."""
        rated = (seen for seen in self.optimizers.values() if seen.peak)
        return sorted(rated, key=lambda seen: -seen.steps * seen.size)


@dataclass
class _Process:
    offset: int = 0
    rank: int | None = None
    names: dict[str, int] = field(default_factory=dict)
    """Its optimizers, in order. Under sharding, their names differ from rank to rank."""


class Watch:
    """The reports in `folder`, a new one that the trial may write to."""

    def __init__(self, folder: Path) -> None:
        self.sight = Sight()
        self._folder = folder
        folder.mkdir()
        self._processes: dict[str, _Process] = defaultdict(_Process)
        self._ranks = 1
        self._waiting: dict[int, dict[int, deque[float]]] = defaultdict(lambda: defaultdict(deque))

    def environment(self, env: Mapping[str, str], factor: float = 1.0) -> dict[str, str]:
        """What to add to `env`, so that every rate is multiplied by `factor` and reported."""
        return {
            "PYTHONPATH": os.pathsep.join(filter(None, [str(STARTUP), env.get("PYTHONPATH")])),
            "HALFSTEP_HOOK_FOLDER": str(self._folder),
            "HALFSTEP_HOOK_FACTOR": repr(factor),
        }

    def losses(self, *, last: bool = False) -> Iterator[tuple[str, float]]:
        """The new steps' losses, each with its optimizer, averaged over the ranks.

        A step waits until every rank has reported it, or for the `last` call.
        """
        for path in sorted(self._folder.iterdir(), key=lambda path: path.stat().st_mtime_ns):
            process = self._processes[path.name]
            with path.open("rb") as file:
                file.seek(process.offset)
                for line in file:
                    if not line.endswith(b"\n"):
                        break
                    process.offset += len(line)
                    if isinstance(record := json.loads(line), dict):
                        self._learn(process, record)
                    else:
                        for step in record:
                            yield from self._take(process, *step)
        yield from self._averages(1 if last else self._ranks)

    def _take(
        self, process: _Process, name: str, loss: float | None, rates: list[float]
    ) -> Iterator[tuple[str, float]]:
        if not process.rank:
            self.sight.optimizers[name].add(rates)
        self.sight.has_loss = self.sight.has_loss or loss is not None
        if loss is None:
            return
        if process.rank is None:
            yield name, loss
        else:
            self._waiting[process.names[name]][process.rank].append(loss)

    def _learn(self, process: _Process, record: dict[str, Any]) -> None:
        if "rank" in record:
            process.rank, self._ranks = record["rank"], record["ranks"]
        elif name := record.get("optimizer"):
            process.names.setdefault(name, len(process.names))
            if not process.rank:
                seen = self.sight.optimizers.setdefault(name, Optimizer(record["size"]))
                seen.declared.update(record["declared"])
        else:
            vars(self.sight).update(record)

    def _averages(self, ranks: int) -> Iterator[tuple[str, float]]:
        first = next((p for p in self._processes.values() if p.rank == 0), _Process())
        for name, place in first.names.items():
            queues = self._waiting[place].values()
            while len(ready := [queue for queue in queues if queue]) >= ranks:
                # Sorted, so that the sum does not depend on which rank reported first.
                yield name, sum(sorted(queue.popleft() for queue in ready)) / len(ready)

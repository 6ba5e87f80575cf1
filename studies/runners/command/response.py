"""Whether a script's rate responds to the step size, and how to apply an answer to it."""

from pathlib import Path
from typing import Any

from halfstep.optimizers.errors import InputError
from halfstep.studies.analysis.baseline import fell
from halfstep.studies.analysis.losses import Losses
from halfstep.studies.runners.command.hook.watch import Sight
from halfstep.studies.runners.command.placeholders import VARIABLE
from halfstep.studies.runners.command.script import Script, ScriptOutput
from halfstep.studies.runners.command.workspace import source_files
from halfstep.studies.search.settings import Search
from halfstep.studies.search.tasks import Task

TELL_IT = (
    "Pass the rate in, as in: python train.py --lr {step_size}; or name the file that holds it, "
    "as in: --edit config.yaml:optim.lr"
)
NOT_PASSED = "Have the script use it, or drop {step_size} to have the script's own rate scaled"


class Response:
    """Follows the trials of one setting, and ends the study as soon as they show no response."""

    def __init__(self, script: Script, search: Search) -> None:
        self._search = search
        self._script, self._delivery = script, script.delivery
        self._whole: list[tuple[float, Losses, Sight]] = []
        self._declared: set[float] = set()
        self._own: float | None = None

    def check(self, task: Task, output: ScriptOutput) -> None:
        losses, sight = output.losses, output.sight
        scaled = bool(losses.own_step_size) or self._delivery.scales(task)
        if scaled:
            self._own = losses.own_step_size or task.current
            self._check_scaling(losses, sight)
        elif self._delivery.may_scale and (losses.ending == "complete" or output.silent):
            self._check_variable(sight, losses.message if output.silent else None)
        if losses.ending == "complete":
            step_size = losses.own_step_size or task.step_size
            for other in self._whole:
                if not 0.5 < other[0] / step_size < 2 and other[1].steps == losses.steps:
                    self._compare(other, (step_size, losses, sight), scaled)
            self._whole.append((step_size, losses, sight))

    def _check_scaling(self, losses: Losses, sight: Sight) -> None:
        own, given = losses.own_step_size, self._search.current
        if own and given and own != given:
            raise InputError(f"the script's own rate is {own:g}; drop --current", "search.current")
        if sight.overruled:
            raise InputError(
                f"{sight.overruled} sets its own rate within its step, so it cannot be scaled. "
                f"{TELL_IT}"
            )
        if losses.ending == "complete" and losses.count and not sight.trains:
            raise InputError(f"no PyTorch optimizer was seen in this trial. {TELL_IT}")
        if sight.stepped:
            declared = next(iter(sight.optimizers.values())).declared
            if (self._declared or declared).isdisjoint(declared) and declared:
                raise InputError(f"the script's own rate differs from run to run. {TELL_IT}")
            self._declared = self._declared or declared

    def _check_variable(self, sight: Sight, no_loss: str | None) -> None:
        """A program that was not scaled must read the variable; of Python's, one can tell."""
        script = self._script
        names = [Path(word).name for word in script.command.argv]
        is_python = any(name.endswith(".py") or name.startswith("python") for name in names)
        if sight.stepped or sight.reads_step_size or not is_python:
            return
        sources = source_files(script.workspace, script.command.words)
        if not any(b"halfstep_" in path.read_bytes().lower() for path in sources):
            raise InputError(
                "found no learning rate to change: the command never uses {step_size}, the script "
                f"never reads {VARIABLE}, and no torch.optim optimizer was seen to step (none is "
                f"under python -I, -E or -S, or if a wrapper replaces PYTHONPATH). {TELL_IT}"
                + (f". Also, {no_loss}" if no_loss else "")
            )

    def _compare(
        self, one: tuple[float, Losses, Sight], other: tuple[float, Losses, Sight], scaled: bool
    ) -> None:
        (low, losses, sight), (high, others, other_sight) = sorted([one, other], key=lambda t: t[0])
        # Beside a schedule's floor, step sizes that are too small to train are lost in rounding.
        if not sight.stepped or high < 1e-6 * sight.stepped[0].peak:
            return
        if scaled and losses.curve == others.curve and fell(losses):
            raise InputError(
                f"the loss ignores the optimizer's rate: it was the same at {low:.2g} and at "
                f"{high:.2g}, so the weights are updated with some other rate. {TELL_IT}"
            )
        totals = [[seen.total for seen in s.stepped] for s in (sight, other_sight)]
        if not scaled and totals[0] == totals[1]:
            edit = self._delivery.edit
            raise InputError(
                f"the step size never reaches the optimizer: at {low:.2g} and at {high:.2g} alike, "
                f"it trained at {sight.stepped[0].rate:g}. "
                f"{f'Check that the script takes it from {edit.key}' if edit else NOT_PASSED}. "
                "If it is not meant for a torch.optim optimizer, pass --no-hook"
            )

    def details(self, recommended: float) -> dict[str, Any]:
        """How to apply the answer to a script whose own rate was scaled."""
        if not self._own:
            return {}
        longest = sorted(self._whole, key=lambda run: run[1].steps)[-1:]
        seen = [one for _, _, sight in longest for one in sight.stepped]
        scaled = {
            "factor": recommended / self._own,
            "written": bool(seen) and all(one.uniform and one.written == self._own for one in seen),
            "several": len({one.rate for one in seen}) > 1 or not all(one.uniform for one in seen),
            "floor": any(one.ends_above_zero for one in seen),
        }
        return {"scaled": scaled}

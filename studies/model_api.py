"""Tuning a PyTorch model, with its optimizer, loss and data loader."""

import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from halfstep.optimizers.errors import InputError
from halfstep.studies.api import surroundings
from halfstep.studies.driver.loop import run_study
from halfstep.studies.results import Progress, StudyResult
from halfstep.studies.runners.pytorch.settings import Loop
from halfstep.studies.spec import PythonSpec, Spec

if TYPE_CHECKING:
    from torch import Tensor, nn, optim


def tune_model(
    model: "nn.Module",
    optimizer: "optim.Optimizer",
    loss: Callable[..., Any] | None,
    loader: Iterable[Any] | Callable[[], Iterable[Any]],
    /,
    *,
    batch_loss: "Callable[[Any, Any], Tensor] | None" = None,
    epochs: int | None = None,
    accumulate: int = 1,
    clip: float | None = None,
    scheduler: "optim.lr_scheduler.LRScheduler | None" = None,
    schedule_every: int = 1,
    lanes: int | None = None,
    storage: str | os.PathLike[str] | None = None,
    study_name: str | None = None,
    resume: bool = False,
    on_progress: Callable[[Progress], None] | None = None,
    **fields: Any,
) -> StudyResult:
    """Find the learning rate at which `model` diverges, and a measured one to train with.

    Every trial starts from the model and optimizer as they are now. They, the loss, the loader,
    the scheduler and all random state are left as they were.

    `loss(output, target)` is None for a model that returns its own loss, or where
    `batch_loss(model, batch)` computes it. A trial lasts for `steps` (1,000 by default) or
    `epochs`, with `accumulate` batches to a step and gradients clipped to the norm `clip`. It
    follows `scheduler`, which advances every `schedule_every` steps. At most `lanes` trials run
    side by side. The other arguments are those of `tune`.

    The result's `details["learning_rates"]` has the rate for each parameter group.
    """
    from halfstep.studies.runners.pytorch.runner import ModelRunner
    from halfstep.studies.runners.pytorch.training import ModelTraining

    counts = {"epochs": epochs, "accumulate": accumulate, "schedule_every": schedule_every}
    loop = Loop.parse({**counts, "clip": clip, "lanes": lanes})
    training = ModelTraining(model, optimizer, loss, loader, batch_loss, scheduler, loop)
    if loop.epochs:
        if "steps" in fields:
            raise InputError("give either epochs or steps", "epochs")
        fields["steps"] = max(loop.epochs * training.feed.epoch() // loop.accumulate, 1)
    spec = PythonSpec.parse({"steps": Spec.model_fields["steps"].default, **fields})
    with surroundings(storage, study_name, on_progress, resume=resume) as context:
        return run_study(ModelRunner(training, spec, context), context)

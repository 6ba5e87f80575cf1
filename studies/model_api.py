"""Tuning a PyTorch model, with its optimizer, loss and data loader."""

import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from halfstep.optimizers.errors import InputError
from halfstep.studies.api import surroundings, with_sampler
from halfstep.studies.driver.loop import run_study
from halfstep.studies.results import Progress, StudyResult
from halfstep.studies.runners.pytorch.settings import Loop
from halfstep.studies.search.joint.penalties import refuse_penalties
from halfstep.studies.spec import PythonSpec, Spec

if TYPE_CHECKING:
    from optuna.samplers import BaseSampler
    from torch import Tensor, nn, optim


def tune_model(
    model: "nn.Module",
    optimizer: "optim.Optimizer",
    loss: Callable[..., Any] | None,
    loader: Iterable[Any] | Callable[[], Iterable[Any]],
    /,
    *,
    validation: Iterable[Any] | Callable[[], Iterable[Any]] | None = None,
    score: Callable[..., Any] | None = None,
    maximize: bool | None = None,
    batch_loss: "Callable[[Any, Any], Tensor] | None" = None,
    epochs: int | None = None,
    accumulate: int | None = None,
    clip: float | None = None,
    scheduler: "optim.lr_scheduler.LRScheduler | None" = None,
    schedule_every: int = 1,
    lanes: int | None = None,
    sampler: "BaseSampler | None" = None,
    storage: str | os.PathLike[str] | None = None,
    study_name: str | None = None,
    resume: bool = False,
    on_progress: Callable[[Progress], None] | None = None,
    **fields: Any,
) -> StudyResult:
    """Find the learning rate to train `model` with, and the one at which it diverges.

    Every trial starts from the model and optimizer as they are now, and the first one runs the
    optimizer's own rate. They, the loss, the loaders, the scheduler and all random state are left
    as they were.

    Args:
        model: The model, on its device.
        optimizer: Any `torch.optim` optimizer of its parameters.
        loss: `loss(output, target)`. None if the model returns its own loss, or with `batch_loss`.
        loader: The training batches: a `DataLoader`, a list, or a function that gives an iterator.
        validation: Held-out batches, whose loss ranks the runs. Else the training loss does.
        score: What to rank by in place of that loss. It is called as the loss is.
        maximize: Whether a higher `score` is better. By default the function's name decides.
        batch_loss: `batch_loss(model, batch)` computes the loss.
        epochs: The length of a trial; or give `steps`. By default it lasts to the scheduler's end,
            or else for 1,000 steps.
        accumulate: Batches to a step.
        clip: The limit on the gradient's norm.
        scheduler: A scheduler to follow. Its whole schedule is scaled with the rate.
        schedule_every: Steps between its calls: `len(loader)` for once an epoch.
        lanes: The most trials to run side by side.
        **fields: Fields of the spec, such as `search`, or `hyperparameters` for settings of the
            optimizer. These and the other arguments are as for `tune`.

    Returns:
        A `StudyResult`, whose `details["learning_rates"]` has the rate for each parameter group.

    Example:
        >>> import torch
        >>> model = torch.nn.Linear(4, 1)
        >>> optimizer = torch.optim.SGD(model.parameters(), lr=0.001)
        >>> batches = [(x, x.sum(1, keepdim=True)) for x in torch.randn(8, 64, 4)]
        >>> result = tune_model(model, optimizer, torch.nn.MSELoss(), batches, epochs=5)
        >>> result.loss.at_recommended < result.current.loss
        True
        >>> optimizer.param_groups[0]["lr"] = result.recommended
    """
    from halfstep.studies.runners.pytorch.objective import Objective
    from halfstep.studies.runners.pytorch.rates import Rates
    from halfstep.studies.runners.pytorch.runner import ModelRunner
    from halfstep.studies.runners.pytorch.training import ModelTraining

    if score is not None and validation is None:
        raise InputError("needs a loader to be computed on: give validation", "score")
    if maximize is not None and score is None:
        raise InputError("is for a score; a loss is always minimized", "maximize")
    if accumulate is None:
        # An optimizer that Accelerate has prepared knows it.
        accumulate = getattr(getattr(optimizer, "gradient_state", None), "num_steps", 1)
    counts = {"epochs": epochs, "accumulate": accumulate, "schedule_every": schedule_every}
    loop = Loop.parse({**counts, "clip": clip, "lanes": lanes, "maximize": maximize})
    objective = Objective(model, loss, batch_loss)
    rates = Rates(optimizer, scheduler, loop.schedule_every)
    training = ModelTraining(objective, rates, loader, validation, score, loop)
    notes = []
    if loop.epochs:
        if "steps" in fields:
            raise InputError("give either epochs or steps", "epochs")
        if training.feed.length is None:
            raise InputError("needs a loader with a length; give steps", "epochs")
        fields["steps"] = max(loop.epochs * training.feed.length // loop.accumulate, 1)
    elif "steps" not in fields and (steps := rates.scheduled_steps()):
        fields["steps"] = steps
        notes.append(
            f"Trials ran to the scheduler's end, {steps:,} steps."
            + " If it counts epochs, pass schedule_every=len(loader)." * (loop.schedule_every == 1)
        )
    spec = PythonSpec.parse({"steps": Spec.model_fields["steps"].default, **fields})
    if spec.scale:
        rule = "a model has one size; give `tune` a function that builds it at each"
        raise InputError(rule, "kind")
    if validation is None:
        refuse_penalties(spec.varied, "Give validation, a loader of held-out batches")
    with surroundings(storage, study_name, on_progress, resume=resume) as context:
        context = with_sampler(context, sampler, spec)
        context.note(*notes)
        return run_study(ModelRunner(training, spec, context), context)

"""From a batch to its loss: which parts go to the model, and which to the loss function."""

import inspect
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from numbers import Real
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from halfstep.optimizers.errors import InputError
from halfstep.studies.runners.pytorch.memory import out_of_memory

TARGETS = ("labels", "label", "targets", "target", "y")
INPUTS = ("inputs", "input", "x", "features", "image", "images", "pixel_values", "input_ids")
OTHERWISE = "To read batches your own way, give batch_loss=lambda model, batch: ..."
MISFITS = (AttributeError, AssertionError, LookupError, RuntimeError, TypeError, ValueError)
"""What code raises at arguments of the wrong kind or shape."""

Call = tuple[list[Any], dict[str, Any], list[Any]]
"""The model's positional and named arguments, and the loss function's targets."""


class Arguments(NamedTuple):
    """What a function takes."""

    names: list[str]
    required: int
    open: bool
    """Whether it takes any keyword."""

    @classmethod
    def of(cls, function: Callable[..., object], usual: int) -> "Arguments":
        # A compiled or data-parallel model only passes its arguments on.
        function = getattr(function, "_orig_mod", function)
        if isinstance(function, nn.DataParallel | nn.parallel.DistributedDataParallel):
            function = function.module
        try:
            every = inspect.signature(getattr(function, "forward", function)).parameters.values()
        except ValueError:
            return cls([], usual, False)
        named = [p for p in every if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        required = sum(p.default is p.empty for p in named)
        takes_any = any(p.kind == p.VAR_KEYWORD for p in every)
        return cls([p.name for p in named], required or usual, takes_any)


class Objective(nn.Module):
    """The model and its loss as one module, whose weights lanes can stand in for together."""

    def __init__(
        self,
        model: nn.Module,
        loss: Callable[..., Any] | None,
        batch_loss: Callable[[Any, Any], Tensor] | None,
        *,
        scores: bool = False,
    ) -> None:
        super().__init__()
        if not isinstance(model, nn.Module):
            raise InputError(f"must be a torch.nn.Module; got {type(model).__name__}", "model")
        self._scores = scores
        for name, given in (("loss", loss), ("batch_loss", batch_loss)):
            if given is not None and (isinstance(given, type) or not callable(given)):
                rule = f"must be a function or a module's instance; got {given!r}"
                raise InputError(rule, self._field(name))
        if loss is not None and batch_loss is not None:
            raise InputError("computes the loss itself, so pass None as the loss", "batch_loss")
        self.model, self.loss, self.batch_loss = model, loss, batch_loss
        self._takes = Arguments.of(model, 1)
        self._targets = 0 if loss is None else Arguments.of(loss, 2).required - 1
        self.reading: str | None = None
        """How the latest batch was read, if there was more than one way."""
        self.guard: AbstractContextManager[object] = nullcontext()
        self.explains = False
        """Whether to tell, of an error in the model or the loss, what that was given."""

    def scored_by(self, score: Callable[..., Any]) -> "Objective":
        """The same model, with `score` called in place of its loss."""
        parts = (score, None) if self.batch_loss is None else (None, score)
        return Objective(self.model, *parts, scores=True)

    def forward(self, batch: Any) -> Tensor:
        # Autocast around the whole study would otherwise keep its casts of earlier weights.
        torch.clear_autocast_cache()
        with self.guard:
            if self.batch_loss is not None:
                return self._scalar(self.batch_loss(self.model, batch), "batch_loss")
            if isinstance(batch, Mapping):
                inputs, named, targets = self._by_name(batch)
            else:
                items = list(batch) if isinstance(batch, list | tuple) else [batch]
                inputs, named, targets = self._by_place(items)
            output = self._call("model", inputs, named)
            if self.loss is None:
                return self._scalar(output[0] if isinstance(output, tuple) else output, "model")
            value = self._call("loss", [getattr(output, "logits", output), *targets], {})
            return self._scalar(value, "loss")

    def _call(self, name: str, given: list[Any], named: dict[str, Any]) -> Any:
        try:
            return getattr(self, name)(*given, **named)
        except MISFITS as error:
            if not self.explains or out_of_memory(error):
                raise
            shown = [*map(_shown, given), *(f"{key}={_shown(v)}" for key, v in named.items())]
            advice = OTHERWISE
            if name == "loss" and isinstance(given[0], tuple | list | Mapping):
                advice = "The model returns several values. Pick one, as in"
                advice += f" lambda output, target: {self._field(name)}(output[0], target)"
            message = f"failed on ({', '.join(shown)}): {type(error).__name__}: {error}\n{advice}"
            raise InputError(message, self._field(name)) from error

    def _field(self, name: str) -> str:
        return "score" if self._scores and name != "model" else name

    def _scalar(self, value: Any, source: str) -> Tensor:
        loss = value.get("loss") if isinstance(value, Mapping) else getattr(value, "loss", value)
        if self._scores and isinstance(loss, Real):
            return torch.tensor(float(loss), dtype=torch.float64)
        if isinstance(loss, Tensor) and loss.numel() == 1:
            return loss.reshape(())
        got = f"shape {tuple(loss.shape)}" if isinstance(loss, Tensor) else type(loss).__name__
        when = "with no loss given, it " if source == "model" else ""
        what = "one number" if self._scores else "the loss, a tensor of one number"
        raise InputError(f"{when}must return {what}; got {got}", self._field(source))

    def _by_place(self, items: list[Any]) -> Call:
        """Inputs come first and targets next. A lone item is its own target."""
        room = max(len(self._takes.names), self._takes.required)
        count = max(min(len(items) - self._targets, room), 1)
        targets = (items[count:] or items)[: self._targets]
        if len(items) > 2:
            self.reading = (
                f"Of each batch's {len(items)} items, the first {count} went to the model"
                f" and the next {len(targets)} to the loss."
            )
        if count == 1 and isinstance(items[0], Mapping) and set(items[0]) <= {*self._takes.names}:
            return [], dict(items[0]), targets
        return items[:count], {}, targets

    def _by_name(self, batch: Mapping[str, Any]) -> Call:
        target = next((key for key in TARGETS if key in batch), None) if self._targets else None
        rest = {key: value for key, value in batch.items() if key != target}
        named = {key: value for key, value in rest.items() if key in self._takes.names}
        if self._takes.open and (self.loss is None or not self._takes.names):
            named = rest
        if self._targets and target is None and len(spare := rest.keys() - named.keys()) == 1:
            (target,) = spare
        if self._targets > 1 or (self._targets and target is None):
            raise InputError(f"cannot tell the target among {list(batch)}. {OTHERWISE}", "loader")
        targets = [] if target is None else [batch[target]]
        if named:
            return [], named, targets
        first = next(iter(rest)) if len(rest) == 1 else next((k for k in INPUTS if k in rest), None)
        if first is None or self._takes.names[:1] == ["batch"]:
            return [batch], {}, targets
        return [batch[first]], {}, targets


def _shown(value: Any) -> str:
    if isinstance(value, Tensor):
        return f"{str(value.dtype).removeprefix('torch.')}{list(value.shape)}"
    kind = type(value).__name__
    return f"a {kind} of {len(value)}" if isinstance(value, tuple | list | Mapping) else kind

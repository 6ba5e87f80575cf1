"""From a batch to its loss: which parts go to the model, and which to the loss function."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from torch import Tensor, nn

from halfstep.optimizers.errors import InputError

TARGETS = ("labels", "label", "targets", "target", "y")
INPUTS = ("inputs", "input", "x", "features", "image", "images", "pixel_values", "input_ids")
OTHERWISE = "To read batches your own way, give batch_loss=lambda model, batch: ..."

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
    ) -> None:
        super().__init__()
        for name, given in (("loss", loss), ("batch_loss", batch_loss)):
            if given is not None and (isinstance(given, type) or not callable(given)):
                raise InputError(f"must be a function or a module's instance; got {given!r}", name)
        if loss is not None and batch_loss is not None:
            raise InputError("computes the loss itself, so pass None as the loss", "batch_loss")
        self.model, self.loss, self.batch_loss = model, loss, batch_loss
        self._takes = Arguments.of(model, 1)
        self._targets = 0 if loss is None else Arguments.of(loss, 2).required - 1
        self.reading: str | None = None
        """How the latest batch was read, if there was more than one way."""

    def forward(self, batch: Any) -> Tensor:
        if self.batch_loss is not None:
            return _scalar(self.batch_loss(self.model, batch), "batch_loss")
        if isinstance(batch, Mapping):
            inputs, named, targets = self._by_name(batch)
        else:
            items = list(batch) if isinstance(batch, list | tuple) else [batch]
            inputs, named, targets = self._by_place(items)
        output = self.model(*inputs, **named)
        if self.loss is None:
            return _scalar(output[0] if isinstance(output, tuple) else output, "model")
        return _scalar(self.loss(getattr(output, "logits", output), *targets), "loss")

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


def _scalar(value: Any, source: str) -> Tensor:
    loss = value.get("loss") if isinstance(value, Mapping) else getattr(value, "loss", value)
    if isinstance(loss, Tensor) and loss.numel() == 1:
        return loss.reshape(())
    got = f"shape {tuple(loss.shape)}" if isinstance(loss, Tensor) else type(loss).__name__
    when = "with no loss given, it " if source == "model" else ""
    raise InputError(f"{when}must return the loss, a tensor of one number; got {got}", source)

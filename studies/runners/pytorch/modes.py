"""Which of a model's layers are in training mode, and how its dropout draws."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import MethodType

import torch
from torch import Tensor, nn


@contextmanager
def training_mode(model: nn.Module) -> Iterator[None]:
    """Layers that the caller holds in eval mode, within a model that trains, stay so."""
    with _modes_kept(model):
        for part in model.modules():
            if not part.training and (part is model or _left_by_loading(part, model)):
                part.train()
        yield


@contextmanager
def eval_mode(model: nn.Module) -> Iterator[None]:
    with _modes_kept(model):
        model.eval()
        yield


def held_in_eval(model: nn.Module) -> list[str]:
    """The layers that are in eval mode and would act otherwise in training."""
    return [
        name
        for name, part in model.named_modules()
        if not part.training
        and (isinstance(part, nn.modules.dropout._DropoutNd) or hasattr(part, "running_mean"))
    ]


def share_dropout_masks(model: nn.Module) -> None:
    """Draw the same masks with and without vmap, as torch's own kernels do not."""
    for module in model.modules():
        if type(module) is nn.Dropout and 0 < module.p < 1:
            # A method, since a compiled model would be compiled again for each new `partial`.
            vars(module)["forward"] = MethodType(_dropout, module)


def _left_by_loading(part: nn.Module, model: nn.Module) -> bool:
    """Hugging Face loads a model in eval mode, and wrapping it, as PEFT does, leaves it so."""
    tuned = hasattr(model, "peft_config") or any(p.requires_grad for p in part.parameters())
    return hasattr(part, "save_pretrained") and tuned


@contextmanager
def _modes_kept(model: nn.Module) -> Iterator[None]:
    modes = [(part, part.training) for part in model.modules()]
    try:
        yield
    finally:
        # A module may do more in `train` than set its flag.
        model.train(modes[0][1])
        for part, mode in modes:
            part.training = mode


def _dropout(module: nn.Dropout, input: Tensor) -> Tensor:
    if not module.training:
        return input
    kept = torch.empty(input.shape, dtype=torch.bool, device=input.device).bernoulli_(1 - module.p)
    return input * kept / (1 - module.p)

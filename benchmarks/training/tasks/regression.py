"""Networks fitted by squared error."""

from functools import cache

import torch
from sklearn.datasets import load_diabetes
from torch import Tensor, nn

from . import data, schedules
from .layers import Residual, mlp
from .loop import Reports, fit, squared_error


def diabetes(
    rate: float,
    *,
    seed: int = 0,
    width: int = 128,
    steps: int = 2000,
    batch_size: int = 16,
    weight_decay: float = 0.0,
    dropout: float = 0.0,
    momentum: float = 0.0,
) -> Reports:
    """A small table whose target is not centred: plain SGD, by epochs. It overfits, or blows up."""
    torch.manual_seed(seed)
    features, target = (torch.tensor(part).float() for part in load_diabetes(return_X_y=True))
    model = mlp(10, width, width, 1, dropout=dropout)
    yield from fit(
        model,
        squared_error(model),
        torch.optim.SGD(model.parameters(), rate, momentum, weight_decay=weight_decay),
        data.split(features / features.std(0), target[:, None] / 100, train=320, val=122),
        steps=steps,
        batch_size=batch_size,
        per_epoch=True,
    )


def denoiser(
    rate: float, *, seed: int = 0, width: int = 16, steps: int = 800, batch_size: int = 16
) -> Reports:
    """A CNN that takes noise out of photographs: RMSprop, decaying. Dead, it changes nothing."""
    torch.manual_seed(seed)
    model = Residual(
        nn.Conv2d(3, width, 3, padding=1),
        nn.ReLU(),
        nn.Conv2d(width, width, 3, padding=1),
        nn.ReLU(),
        nn.Conv2d(width, 3, 3, padding=1),
    )
    yield from fit(
        model,
        lambda clean: squared_error(model)(clean + 0.2 * torch.randn_like(clean), clean),
        torch.optim.RMSprop(model.parameters(), rate),
        data.patches(10),
        steps=steps,
        batch_size=batch_size,
        schedule=schedules.staircase(rate, steps, 0.9, 20),
    )


def siren(
    rate: float, *, seed: int = 0, width: int = 64, steps: int = 1200, batch_size: int = 256
) -> Reports:
    """A network of sines from a pixel's place to its colour: Adam at a constant rate."""
    torch.manual_seed(seed)
    model = mlp(2, width, width, width, 3, activation=Sine)
    first, *others = (layer.weight for layer in model if isinstance(layer, nn.Linear))
    nn.init.uniform_(first, -0.5, 0.5)
    bound = (6 / width) ** 0.5 / Sine.FREQUENCY
    for weight in others:
        nn.init.uniform_(weight, -bound, bound)
    optimizer = torch.optim.Adam(model.parameters(), rate)
    loss = squared_error(model)
    yield from fit(model, loss, optimizer, _pixels(), steps=steps, batch_size=batch_size)


class Sine(nn.Module):
    FREQUENCY = 30

    def forward(self, x: Tensor) -> Tensor:
        return torch.sin(self.FREQUENCY * x)


@cache
def _pixels() -> data.Split:
    image = data.photograph("flower.jpg")
    places = torch.cartesian_prod(*(torch.linspace(-1, 1, size) for size in image.shape[:2]))
    return data.split(places, image.flatten(0, 1), train=len(places), val=4096)

"""Generative models."""

import math
from functools import cache

import torch
from sklearn.datasets import make_moons
from torch import Tensor, nn

from . import data, schedules
from .layers import mlp
from .loop import Reports, fit

LATENT, PIXEL_NOISE = 8, 0.1


def vae(
    rate: float, *, seed: int = 0, width: int = 96, steps: int = 1200, batch_size: int = 32
) -> Reports:
    """A variational autoencoder of photographs: Adam at a constant rate. Its variances overflow."""
    torch.manual_seed(seed)
    encoder, decoder = mlp(192, width, 2 * LATENT), mlp(LATENT, width, 192)
    model = nn.ModuleList([encoder, decoder])

    def loss(patches: Tensor) -> Tensor:
        pixels = patches.flatten(1)
        mean, log_variance = encoder(pixels).chunk(2, 1)
        drawn = mean + (log_variance / 2).exp() * torch.randn_like(mean)
        error = ((decoder(drawn).sigmoid() - pixels) / PIXEL_NOISE).square().sum(1)
        divergence = (mean.square() + log_variance.exp() - log_variance - 1).sum(1)
        return (error + divergence).mean() / 2

    optimizer = torch.optim.Adam(model.parameters(), rate)
    yield from fit(model, loss, optimizer, data.patches(8), steps=steps, batch_size=batch_size)


def diffusion(
    rate: float,
    *,
    seed: int = 0,
    width: int = 128,
    steps: int = 1200,
    batch_size: int = 64,
    weight_decay: float = 0.01,
    warmup: int = 60,
    beta1: float = 0.9,
    beta2: float = 0.999,
) -> Reports:
    """A diffusion model of digits, which predicts the noise: AdamW, warm-up and a cosine."""
    torch.manual_seed(seed)
    model = mlp(64 + 2, width, width, 64, activation=nn.SiLU)

    def loss(images: Tensor, _labels: Tensor) -> Tensor:
        clean = 2 * images.flatten(1) - 1
        noise, angle = torch.randn_like(clean), torch.rand(len(clean), 1) * torch.pi / 2
        noisy = angle.cos() * clean + angle.sin() * noise
        guess = model(torch.cat([noisy, angle.cos(), angle.sin()], 1))
        return nn.functional.mse_loss(guess, noise)

    yield from fit(
        model,
        loss,
        torch.optim.AdamW(model.parameters(), rate, (beta1, beta2), weight_decay=weight_decay),
        data.digits(),
        steps=steps,
        batch_size=batch_size,
        schedule=schedules.cosine(rate, steps, warmup),
    )


def flow(
    rate: float,
    *,
    seed: int = 0,
    width: int = 32,
    steps: int = 256,
    batch_size: int = 128,
    warmup: int = 16,
) -> Reports:
    """A RealNVP flow of two moons, by likelihood: Adamax, level between warm-up and cool-down."""
    torch.manual_seed(seed)
    model = nn.ModuleList(mlp(1, width, width, 2) for _ in range(4))

    def loss(points: Tensor) -> Tensor:
        kept, moved = points.chunk(2, 1)
        log_determinant = torch.zeros_like(kept)
        for coupling in model:
            log_scale, shift = coupling(kept).chunk(2, 1)
            kept, moved = moved * log_scale.tanh().exp() + shift, kept
            log_determinant = log_determinant + log_scale.tanh()
        energy = (kept.square() + moved.square()) / 2
        return (energy - log_determinant).mean() + math.log(2 * math.pi)

    yield from fit(
        model,
        loss,
        torch.optim.Adamax(model.parameters(), rate),
        _moons(),
        steps=steps,
        batch_size=batch_size,
        schedule=schedules.level(rate, steps, warmup, cooldown=steps // 5),
    )


@cache
def _moons() -> data.Split:
    points = torch.tensor(make_moons(10_000, noise=0.05, random_state=0)[0]).float()
    return data.split((points - points.mean(0)) / points.std(0), train=8000, val=2000)

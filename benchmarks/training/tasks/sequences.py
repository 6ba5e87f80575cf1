"""Models of signals, series and spellings."""

from functools import cache

import torch
from torch import Tensor, nn

from . import data, schedules
from .layers import mlp
from .loop import Reports, cross_entropy, fit

SAMPLES, LETTERS, PAST, FUTURE = 64, 8, 48, 12


def signals(
    rate: float,
    *,
    seed: int = 0,
    width: int = 16,
    epochs: int = 14,
    batch_size: int = 32,
    dropout: float = 0.25,
    weight_decay: float = 0.0,
    decay: float = 0.7,
) -> Reports:
    """A CNN that tells noisy pulses apart: Adadelta, decayed and reported once an epoch."""
    torch.manual_seed(seed)
    model = nn.Sequential(
        nn.Conv1d(1, width, 5, stride=2),
        nn.ReLU(),
        nn.Conv1d(width, width, 5, stride=2),
        nn.ReLU(),
        nn.Flatten(),
        mlp(13 * width, 4 * width, 3, dropout=dropout),
    )
    pulses = _pulses()
    steps = epochs * (len(pulses.train[0]) // batch_size)
    yield from fit(
        model,
        cross_entropy(model),
        torch.optim.Adadelta(model.parameters(), rate, weight_decay=weight_decay),
        pulses,
        steps=steps,
        batch_size=batch_size,
        schedule=schedules.staircase(rate, steps, decay, epochs),
        per_epoch=True,
    )


def seq2seq(
    rate: float,
    *,
    seed: int = 0,
    width: int = 48,
    steps: int = 128,
    batch_size: int = 32,
    warmup: int = 24,
) -> Reports:
    """Two GRUs with attention, which spell words backwards: NAdam, inverse square root, clipped."""
    torch.manual_seed(seed)
    embedding, head = nn.Embedding(27, width), nn.Linear(2 * width, 27)
    encoder, decoder = (nn.GRU(width, width, batch_first=True) for _ in range(2))
    model = nn.ModuleList([embedding, encoder, decoder, head])

    def loss(word: Tensor, backwards: Tensor) -> Tensor:
        memory, state = encoder(embedding(word))
        queries, _ = decoder(embedding(nn.functional.pad(backwards, (1, -1))), state)
        context = (queries @ memory.mT).softmax(2) @ memory
        return cross_entropy(head)(torch.cat([queries, context], 2), backwards)

    yield from fit(
        model,
        loss,
        torch.optim.NAdam(model.parameters(), rate),
        _spellings(),
        steps=steps,
        batch_size=batch_size,
        schedule=schedules.inverse_root(rate, warmup),
        clip=1.0,
    )


def forecaster(
    rate: float,
    *,
    seed: int = 0,
    width: int = 64,
    steps: int = 480,
    batch_size: int = 64,
    weight_decay: float = 1e-4,
    momentum: float = 0.9,
    rise: float = 0.3,
) -> Reports:
    """N-BEATS on a chaotic series, by absolute error: momentum, and one cycle up and down."""
    torch.manual_seed(seed)
    model = nn.ModuleList(mlp(PAST, width, width, PAST + FUTURE) for _ in range(2))

    def loss(past: Tensor, future: Tensor) -> Tensor:
        forecast = torch.zeros_like(future)
        for block in model:
            explained, part = block(past).split([PAST, FUTURE], 1)
            past, forecast = past - explained, forecast + part
        return nn.functional.l1_loss(forecast, future)

    yield from fit(
        model,
        loss,
        torch.optim.SGD(model.parameters(), rate, momentum, weight_decay=weight_decay),
        _mackey_glass(),
        steps=steps,
        batch_size=batch_size,
        schedule=schedules.cosine(rate, steps, warmup=int(rise * steps)),
    )


@cache
def _pulses() -> data.Split:
    """Saito's cylinders, bells and funnels: level, rising and falling pulses."""
    count, generator = 1280, torch.Generator().manual_seed(0)
    labels = torch.arange(count) % 3
    start, length, height = torch.rand(3, count, 1, generator=generator)
    done = (torch.arange(SAMPLES) - 8 - 8 * start) / (16 + 32 * length)
    shapes = torch.stack([torch.ones_like(done), done, 1 - done])[labels, torch.arange(count)]
    pulses = (1 + 2 * height) * shapes * ((done >= 0) & (done <= 1))
    noisy = pulses + torch.randn(pulses.shape, generator=generator)
    return data.split(noisy[:, None], labels, train=768, val=512)


@cache
def _spellings() -> data.Split:
    text = "".join(map(data.source, data.PACKAGES))
    words = sorted({word for word in data.words(text) if 3 <= len(word) <= LETTERS})

    def coded(word: str) -> list[int]:
        return [ord(letter) - ord("a") + 1 for letter in word] + [0] * (LETTERS - len(word))

    forwards, backwards = (torch.tensor([coded(word[::way]) for word in words]) for way in (1, -1))
    return data.split(forwards, backwards, train=len(words), val=256)


@cache
def _mackey_glass() -> data.Split:
    """Windows of the series, measured with noise. Validation is on the latest."""
    values = [1.2] * 31
    for _ in range(15_000):
        values.append(0.9 * values[-1] + 0.2 * values[-31] / (1 + values[-31] ** 10))
    series = torch.tensor(values[::3])
    series += 0.02 * torch.randn(len(series), generator=torch.Generator().manual_seed(0))
    scaled = (series - series.mean()) / series.std()
    early, late = (part.unfold(0, PAST + FUTURE, 1) for part in scaled.split(4000))
    return data.Split(early.split([PAST, FUTURE], 1), late.split([PAST, FUTURE], 1))

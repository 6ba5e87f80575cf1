"""Small PyTorch trainings for the benchmarks. All data is made here, from a seed."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import torch
from torch import nn

ROWS, BATCH = 2048, 32

OPTIMIZERS = {
    "SGD": torch.optim.SGD,
    "momentum": lambda parameters, lr: torch.optim.SGD(parameters, lr, momentum=0.9),
    "RMSprop": torch.optim.RMSprop,
    "Adam": torch.optim.Adam,
}


def rings():
    points = torch.randn(ROWS, 2)
    turns = points.norm(dim=1) + torch.atan2(*points.T) * 1.5 / math.pi
    return points, ((turns + 0.15 * torch.randn(ROWS)) % 3).long().clamp(max=2)


def stamps():
    """One of six 3 × 3 patterns, somewhere in a noisy 8 × 8 image."""
    patterns, classes = 1.5 * torch.randn(6, 3, 3), torch.randint(6, (ROWS,))
    images = 0.6 * torch.randn(ROWS, 1, 8, 8)
    for image, kind, (i, j) in zip(images, classes, torch.randint(6, (ROWS, 2)), strict=True):
        image[0, i : i + 3, j : j + 3] += patterns[kind]
    return images, classes


def echoes():
    """Eight tokens; the class is the sum of the first and last, a tenth of them at random."""
    tokens = torch.randint(6, (ROWS, 8))
    sums = (tokens[:, 0] + tokens[:, -1]) // 2
    return tokens, torch.where(torch.rand(ROWS) < 0.1, torch.randint(6, (ROWS,)), sums)


def mlp():
    return nn.Sequential(
        nn.Linear(2, 48), nn.ReLU(), nn.Linear(48, 48), nn.ReLU(), nn.Linear(48, 3)
    )


def cnn():
    first = [nn.Conv2d(1, 8, 3), nn.ReLU(), nn.MaxPool2d(2)]
    return nn.Sequential(*first, nn.Conv2d(8, 16, 2), nn.ReLU(), nn.Flatten(), nn.Linear(64, 6))


class Transformer(nn.Module):
    """A classifier of sequences."""

    def __init__(self):
        super().__init__()
        self.embed, self.place = nn.Embedding(6, 16), nn.Parameter(torch.randn(8, 16))
        self.layer = nn.TransformerEncoderLayer(16, 2, 32, 0.0, batch_first=True)
        self.head = nn.Linear(16, 6)

    def forward(self, tokens):
        return self.head(self.layer(self.embed(tokens) + self.place).mean(1))


@cache
def table(make):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return make()


class Batches(torch.utils.data.Dataset):
    """Fetches a batch by one indexing, so that the benchmarks time training and not loading."""

    def __init__(self, tensors):
        self.tensors = tensors

    def __len__(self):
        return ROWS

    def __getitems__(self, rows):
        rows = torch.tensor(rows)
        return [tensor[rows] for tensor in self.tensors]


@dataclass(frozen=True)
class Training:
    name: str
    optimizer: str
    network: Callable
    data: Callable
    steps: int

    @property
    def label(self):
        return f"{self.name}, {self.optimizer}"

    def parts(self):
        """The model, optimizer, loss and loader."""
        torch.manual_seed(0)
        model, rows = self.network(), Batches(table(self.data))
        optimizer = OPTIMIZERS[self.optimizer](model.parameters(), 1e-3)
        loader = torch.utils.data.DataLoader(rows, BATCH, shuffle=True, collate_fn=list)
        return model, optimizer, nn.functional.cross_entropy, loader


MODELS = [
    ("MLP", mlp, rings, 300),
    ("CNN", cnn, stamps, 200),
    ("transformer", Transformer, echoes, 200),
]
TASKS = [Training(name, optimizer, *rest) for name, *rest in MODELS for optimizer in OPTIMIZERS]

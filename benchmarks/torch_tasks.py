"""Small PyTorch trainings for the benchmarks. All data is made here, from a seed."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice, repeat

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


def surface():
    x = torch.randn(ROWS, 10)
    y = torch.sin(2 * x[:, 0]) + x[:, 1] * x[:, 2] + x[:, 3].abs() + 0.3 * torch.randn(ROWS)
    return x, y[:, None]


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


def language():
    """Text in which each token depends on the two before it."""
    odds = (2 * torch.randn(12, 1, 12) + 2 * torch.randn(1, 12, 12)).softmax(-1)
    text = torch.randint(12, (ROWS, 9))
    for k in range(2, 9):
        text[:, k] = torch.multinomial(odds[text[:, k - 2], text[:, k - 1]], 1)[:, 0]
    return text[:, :-1], text[:, 1:]


def mlp():
    return nn.Sequential(
        nn.Linear(2, 48), nn.ReLU(), nn.Linear(48, 48), nn.ReLU(), nn.Linear(48, 3)
    )


def dropout_mlp():
    hidden = [nn.Linear(10, 64), nn.GELU(), nn.Dropout(0.1), nn.Linear(64, 32), nn.Tanh()]
    return nn.Sequential(*hidden, nn.Linear(32, 1))


def cnn(norm=nn.Identity):
    first = [nn.Conv2d(1, 8, 3), norm(8), nn.ReLU(), nn.MaxPool2d(2)]
    return nn.Sequential(*first, nn.Conv2d(8, 16, 2), nn.ReLU(), nn.Flatten(), nn.Linear(64, 6))


class Transformer(nn.Module):
    """A classifier of sequences, or with `causal` a language model."""

    def __init__(self, tokens, causal=False):
        super().__init__()
        self.embed, self.place = nn.Embedding(tokens, 16), nn.Parameter(torch.randn(8, 16))
        self.layer = nn.TransformerEncoderLayer(16, 2, 32, 0.0, batch_first=True, norm_first=causal)
        self.head, self.causal = nn.Linear(16, tokens), causal
        self.register_buffer("mask", nn.Transformer.generate_square_subsequent_mask(8))

    def forward(self, tokens):
        states = self.embed(tokens) + self.place
        if self.causal:
            return self.head(self.layer(states, self.mask, is_causal=True)).transpose(1, 2)
        return self.head(self.layer(states).mean(1))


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
    loss: Callable = nn.functional.cross_entropy

    @property
    def label(self):
        return f"{self.name}, {self.optimizer}"

    def parts(self, seed, step_size=1e-3):
        """The model, optimizer, loss and loader. The seed draws the weights."""
        torch.manual_seed(seed)
        model = self.network()
        rows = Batches(table(self.data))
        loader = torch.utils.data.DataLoader(rows, BATCH, shuffle=True, collate_fn=list)
        return model, OPTIMIZERS[self.optimizer](model.parameters(), step_size), self.loss, loader

    def train(self, step_size, seed):
        """The loss on all the data after a plain training loop, which halfstep has no part in."""
        model, optimizer, loss, loader = self.parts(seed, step_size)
        for inputs, target in islice(chain.from_iterable(repeat(loader)), self.steps):
            optimizer.zero_grad()
            value = loss(model(inputs), target)
            if not value.isfinite():
                return math.inf
            value.backward()
            optimizer.step()
        inputs, target = table(self.data)
        final = loss(model.eval()(inputs), target).item()
        return final if math.isfinite(final) else math.inf


def with_each_optimizer(*trainings):
    return [Training(name, each, *rest) for name, *rest in trainings for each in OPTIMIZERS]


TUNED = with_each_optimizer(
    ("MLP", mlp, rings, 300),
    ("CNN", cnn, stamps, 200),
    ("transformer", lambda: Transformer(6), echoes, 200),
)
"""The serial search was tuned on these."""

UNSEEN = with_each_optimizer(
    ("MLP with dropout", dropout_mlp, surface, 400, nn.functional.mse_loss),
    ("CNN with batch norm", lambda: cnn(nn.BatchNorm2d), stamps, 250),
    ("language model", lambda: Transformer(12, causal=True), language, 200),
)
"""Written later. Only the rules for ties and for narrowing were tried on these before."""

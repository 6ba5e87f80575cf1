"""Models of text."""

from functools import cache

import torch
from torch import Tensor, nn

from . import data, schedules
from .layers import Transformer
from .loop import Reports, cross_entropy, fit

CONTEXT, WORDS = 32, 1500


def nanogpt(
    rate: float,
    *,
    seed: int = 0,
    width: int = 48,
    steps: int = 480,
    batch_size: int = 8,
    weight_decay: float = 0.1,
    warmup: int = 40,
    dropout: float = 0.0,
) -> Reports:
    """A GPT on characters: AdamW, warm-up, a cosine to a fixed floor, clipping, noisy losses."""
    torch.manual_seed(seed)
    embedding, head = nn.Embedding(data.CHARACTERS, width), nn.Linear(width, data.CHARACTERS, False)
    nn.init.normal_(embedding.weight, std=0.02)
    head.weight = embedding.weight
    model = nn.Sequential(embedding, Transformer(CONTEXT, width, dropout, causal=True), head)
    groups = [
        {"params": [p for p in model.parameters() if p.dim() > 1], "weight_decay": weight_decay},
        {"params": [p for p in model.parameters() if p.dim() == 1], "weight_decay": 0.0},
    ]
    yield from fit(
        model,
        cross_entropy(model),
        torch.optim.AdamW(groups, rate, betas=(0.9, 0.95)),
        data.next_characters(data.manual(), CONTEXT),
        steps=steps,
        batch_size=batch_size,
        schedule=schedules.cosine(rate, steps, warmup, floor=6e-5),
        clip=1.0,
    )


def lstm(
    rate: float, *, seed: int = 0, width: int = 64, steps: int = 800, batch_size: int = 16
) -> Reports:
    """An LSTM on the characters of source code: plain SGD, clipped, halved three times."""
    torch.manual_seed(seed)
    embedding, head = nn.Embedding(data.CHARACTERS, 32), nn.Linear(width, data.CHARACTERS)
    cell = nn.LSTM(32, width, batch_first=True)
    model = nn.ModuleList([embedding, cell, head])
    yield from fit(
        model,
        cross_entropy(lambda x: head(cell(embedding(x))[0])),
        torch.optim.SGD(model.parameters(), rate),
        data.next_characters(data.source("asyncio"), CONTEXT),
        steps=steps,
        batch_size=batch_size,
        schedule=schedules.staircase(rate, steps, 0.5, 4),
        clip=5.0,
    )


def word2vec(
    rate: float, *, seed: int = 0, width: int = 32, steps: int = 1600, batch_size: int = 256
) -> Reports:
    """Word vectors by negative sampling: Adagrad at a constant rate."""
    torch.manual_seed(seed)
    centres, contexts = nn.Embedding(WORDS, width), nn.Embedding(WORDS, width)
    model = nn.ModuleList([centres, contexts])
    for table in model.parameters():
        nn.init.normal_(table, std=0.1)

    def loss(centre: Tensor, context: Tensor) -> Tensor:
        others = torch.randint(WORDS, (len(centre), 4))
        candidates = contexts(torch.column_stack([context, others]))
        scores = (candidates * centres(centre)[:, None]).sum(2)
        return (nn.functional.softplus(scores).sum(1) - scores[:, 0]).mean()

    optimizer = torch.optim.Adagrad(model.parameters(), rate)
    yield from fit(model, loss, optimizer, _neighbours(), steps=steps, batch_size=batch_size)


@cache
def _neighbours() -> data.Split:
    text = data.manual() + "".join(map(data.source, data.PACKAGES))
    numbers = data.vocabulary(text, WORDS)
    known = torch.tensor([numbers[word] for word in data.words(text) if word in numbers])
    return data.split(known[:-1], known[1:], train=len(known), val=4096)

"""Classifiers trained from scratch."""

from functools import cache

import torch
from sklearn.datasets import load_breast_cancer
from torch import Tensor, nn

from . import data, schedules
from .layers import Residual, Transformer, mlp
from .loop import Reports, cross_entropy, fit

WORDS = 1000


def bag_of_words(
    rate: float,
    *,
    seed: int = 0,
    width: int = 64,
    steps: int = 1280,
    batch_size: int = 64,
    weight_decay: float = 0.0,
    dropout: float = 0.0,
) -> Reports:
    """Which package is a line from? Adam, by epochs, on so few lines that it overfits."""
    torch.manual_seed(seed)
    model = mlp(WORDS, width, width, len(data.PACKAGES), dropout=dropout)
    yield from fit(
        model,
        cross_entropy(model),
        torch.optim.Adam(model.parameters(), rate, weight_decay=weight_decay),
        _bags(),
        steps=steps,
        batch_size=batch_size,
        per_epoch=True,
    )


def resnet(
    rate: float,
    *,
    seed: int = 0,
    width: int = 16,
    steps: int = 400,
    batch_size: int = 32,
    weight_decay: float = 5e-4,
    warmup: int = 0,
) -> Reports:
    """A residual network with batch norm, on digits: Nesterov's momentum and a cosine."""
    torch.manual_seed(seed)

    def layer(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
        convolution = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())

    wide = 2 * width
    model = nn.Sequential(
        layer(1, width),
        layer(width, wide, stride=2),
        Residual(layer(wide, wide), layer(wide, wide)),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(wide, 10),
    )
    yield from fit(
        model,
        cross_entropy(model),
        torch.optim.SGD(model.parameters(), rate, 0.9, weight_decay=weight_decay, nesterov=True),
        data.digits(),
        steps=steps,
        batch_size=batch_size,
        schedule=schedules.cosine(rate, steps, warmup),
    )


def vit(
    rate: float,
    *,
    seed: int = 0,
    width: int = 32,
    steps: int = 480,
    batch_size: int = 32,
    weight_decay: float = 0.05,
    warmup: int = 48,
    dropout: float = 0.0,
) -> Reports:
    """A vision transformer on digits: AdamW, warm-up, linear decay, smoothed labels."""
    torch.manual_seed(seed)
    patches, head = nn.Conv2d(1, width, 4, stride=2), nn.Linear(width, 10)
    body = Transformer(9, width, dropout, causal=False)
    model = nn.ModuleList([patches, body, head])

    def loss(images: Tensor, labels: Tensor) -> Tensor:
        logits = head(body(patches(images).flatten(2).mT).mean(1))
        return nn.functional.cross_entropy(logits, labels, label_smoothing=0.1 * model.training)

    yield from fit(
        model,
        loss,
        torch.optim.AdamW(model.parameters(), rate, weight_decay=weight_decay),
        data.digits(),
        steps=steps,
        batch_size=batch_size,
        schedule=schedules.linear(rate, steps, warmup),
    )


def deep_mlp(
    rate: float,
    *,
    seed: int = 0,
    width: int = 64,
    steps: int = 1280,
    batch_size: int = 32,
    weight_decay: float = 1e-4,
    dropout: float = 0.1,
) -> Reports:
    """Five plain ReLU layers, which start slowly and die easily: momentum in stairs, by epochs."""
    torch.manual_seed(seed)
    model = nn.Sequential(nn.Flatten(), mlp(64, *[width] * 5, 10, dropout=dropout))
    yield from fit(
        model,
        cross_entropy(model),
        torch.optim.SGD(model.parameters(), rate, 0.9, weight_decay=weight_decay),
        data.digits(),
        steps=steps,
        batch_size=batch_size,
        schedule=schedules.staircase(rate, steps, 0.1, 2),
        per_epoch=True,
    )


def gcn(
    rate: float,
    *,
    seed: int = 0,
    width: int = 16,
    epochs: int = 200,
    weight_decay: float = 5e-4,
    dropout: float = 0.5,
) -> Reports:
    """Graph convolutions over similar tumours, few of them labelled: Adam on the whole graph."""
    torch.manual_seed(seed)
    features, links, nodes = _tumours()
    first, second = nn.Linear(features.shape[1], width), nn.Linear(width, 2)
    drop = nn.Dropout(dropout)
    model = nn.ModuleList([first, second, drop])

    def logits(chosen: Tensor) -> Tensor:
        hidden = (links @ first(drop(features))).relu()
        return (links @ second(drop(hidden)))[chosen]

    yield from fit(
        model,
        cross_entropy(logits),
        torch.optim.Adam(model.parameters(), rate, weight_decay=weight_decay),
        nodes,
        steps=epochs,
        batch_size=len(nodes.train[0]),
        per_epoch=True,
    )


@cache
def _tumours() -> tuple[Tensor, Tensor, data.Split]:
    """Features, normalised links from each node to itself and its five nearest, and labels."""
    table, labels = map(torch.tensor, load_breast_cancer(return_X_y=True))
    features = ((table - table.mean(0)) / table.std(0)).float()
    nearest = torch.cdist(features, features).topk(6, largest=False).indices
    links = torch.zeros(len(table), len(table)).scatter(1, nearest, 1.0)
    links = links.maximum(links.T)
    scale = links.sum(1).rsqrt()
    nodes = data.split(torch.arange(len(table)), labels, train=140, val=400)
    return features, (scale[:, None] * links * scale).to_sparse(), nodes


@cache
def _bags() -> data.Split:
    lines, labels = data.source_lines()
    numbers = data.vocabulary("\n".join(lines), WORDS)
    bags = torch.zeros(len(lines), WORDS)
    for bag, line in zip(bags, lines, strict=True):
        bag[[numbers.get(word, 0) for word in data.words(line)]] = 1
    return data.split(bags, labels, train=2048, val=1024)

"""The ladders: a task at three small sizes, and at the larger one that is to be predicted."""

import argparse
from pathlib import Path
from typing import NamedTuple


class Ladder(NamedTuple):
    task: str
    over: str
    sizes: tuple[int, ...]
    to: int
    fixed: dict[str, int]
    """The task's other settings, chosen to keep runs short."""

    @property
    def name(self) -> str:
        return f"{self.task}-{self.over}"

    def path(self, folder: Path, size: int) -> Path:
        return folder / f"{self.name}-{size}.npz"


TUNED = (
    Ladder("nanogpt", "width", (12, 24, 48), 160, {"steps": 200, "warmup": 20}),
    Ladder("diffusion", "width", (32, 64, 128), 512, {"steps": 300, "warmup": 20}),
    Ladder("siren", "width", (8, 16, 32), 192, {"steps": 300, "batch_size": 128}),
    Ladder("diabetes", "width", (16, 32, 64), 384, {"steps": 400}),
    Ladder("vae", "steps", (50, 100, 200), 1200, {"width": 64}),
    Ladder("bag_of_words", "steps", (64, 128, 256), 1024, {"width": 32}),
    Ladder("word2vec", "batch_size", (16, 32, 64), 384, {"steps": 400}),
    Ladder("deep_mlp", "batch_size", (8, 16, 32), 128, {"steps": 600}),
)
UNSEEN = (
    Ladder("vit", "width", (8, 16, 32), 128, {"steps": 160, "warmup": 16, "batch_size": 16}),
    Ladder("seq2seq", "width", (8, 16, 32), 128, {"steps": 96, "warmup": 16}),
    Ladder("denoiser", "width", (2, 4, 8), 48, {"steps": 200, "batch_size": 8}),
    Ladder("flow", "steps", (32, 64, 128), 512, {"warmup": 8, "batch_size": 64}),
    Ladder("denoiser", "steps", (40, 80, 160), 960, {"width": 8, "batch_size": 8}),
    Ladder("lstm", "batch_size", (1, 2, 4), 32, {"steps": 200, "width": 32}),
    Ladder("forecaster", "batch_size", (4, 8, 16), 128, {"steps": 240}),
)
"""Chosen before any sweep was seen. A ladder moves to `TUNED` once it has shaped the fit."""
GROUPS = {"unseen": UNSEEN, "tuned": TUNED} | {each.name: (each,) for each in (*UNSEEN, *TUNED)}


def add_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--ladders",
        nargs="+",
        choices=GROUPS,
        default=["unseen"],
        metavar="NAME",
        help="groups or ladders, by default unseen: %(choices)s",
    )


def ladders(names: list[str]) -> list[Ladder]:
    """The ladders that these groups and ladders stand for, once each."""
    return list({ladder.name: ladder for name in names for ladder in GROUPS[name]}.values())

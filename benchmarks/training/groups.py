"""The tasks that the search was tuned on, and those kept apart to judge it."""

import argparse

TUNED = (
    "nanogpt",
    "word2vec",
    "bag_of_words",
    "resnet",
    "deep_mlp",
    "diabetes",
    "siren",
    "vae",
    "diffusion",
    "finetune",
)
UNSEEN = ("lstm", "denoiser", "vit", "lora", "gcn", "signals", "seq2seq", "flow", "forecaster")
"""A task moves to `TUNED` once its results have shaped the search."""
GROUPS = {"unseen": UNSEEN, "tuned": TUNED}


def add_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--tasks",
        nargs="+",
        choices=[*GROUPS, *UNSEEN, *TUNED],
        default=["unseen"],
        metavar="NAME",
        help="groups or tasks, by default unseen: %(choices)s",
    )


def tasks(names: list[str]) -> list[str]:
    """The tasks that these groups and tasks stand for, once each."""
    return list(dict.fromkeys(task for name in names for task in GROUPS.get(name, [name])))

"""Small, real training tasks.

Each is a generator function of the learning rate, which yields `{"loss": …}` after every step or
epoch, and `val_loss` with some of them. Other settings are keyword arguments.
"""

from collections.abc import Callable
from typing import NamedTuple

from . import classifiers, finetune, generative, language, regression, sequences
from .loop import Reports


class Task(NamedTuple):
    train: Callable[..., Reports]
    usual: float
    """The rate that a person would first type, chosen before any sweep was seen."""


TASKS = {
    "nanogpt": Task(language.nanogpt, 6e-4),
    "lstm": Task(language.lstm, 1.0),
    "word2vec": Task(language.word2vec, 1e-2),
    "bag_of_words": Task(classifiers.bag_of_words, 1e-3),
    "resnet": Task(classifiers.resnet, 0.1),
    "vit": Task(classifiers.vit, 1e-3),
    "deep_mlp": Task(classifiers.deep_mlp, 1e-2),
    "diabetes": Task(regression.diabetes, 1e-2),
    "denoiser": Task(regression.denoiser, 1e-3),
    "siren": Task(regression.siren, 1e-4),
    "vae": Task(generative.vae, 1e-3),
    "diffusion": Task(generative.diffusion, 2e-4),
    "finetune": Task(finetune.bert, 5e-5),
    "lora": Task(finetune.lora, 2e-4),
    "gcn": Task(classifiers.gcn, 1e-2),
    "signals": Task(sequences.signals, 1.0),
    "seq2seq": Task(sequences.seq2seq, 2e-3),
    "flow": Task(generative.flow, 1e-3),
    "forecaster": Task(sequences.forecaster, 1e-2),
}

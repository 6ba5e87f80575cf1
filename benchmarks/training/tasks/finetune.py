"""The fine-tune of a pretrained model: every weight of the smallest BERT."""

from functools import cache

import torch
from torch import Tensor

from . import data, schedules
from .loop import Reports, fit

MODEL = "google/bert_uncased_L-2_H-128_A-2"


def bert(
    rate: float,
    *,
    seed: int = 0,
    steps: int = 96,
    batch_size: int = 16,
    weight_decay: float = 0.01,
    warmup: int = 10,
    dropout: float = 0.1,
) -> Reports:
    """Which package is a line from? Three epochs of AdamW: warm-up, linear decay, clipping."""
    # Slow to import, and no other task needs it.
    from transformers import AutoModelForSequenceClassification, logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    torch.manual_seed(seed)
    model = AutoModelForSequenceClassification.from_pretrained(
        MODEL, num_labels=len(data.PACKAGES), hidden_dropout_prob=dropout
    )
    model.train()

    def loss(tokens: Tensor, mask: Tensor, labels: Tensor) -> Tensor:
        return model(tokens, attention_mask=mask, labels=labels).loss

    yield from fit(
        model,
        loss,
        torch.optim.AdamW(model.parameters(), rate, weight_decay=weight_decay, fused=True),
        _tokens(),
        steps=steps,
        batch_size=batch_size,
        schedule=schedules.linear(rate, steps, warmup),
        clip=1.0,
    )


@cache
def _tokens() -> data.Split:
    from transformers import AutoTokenizer

    lines, labels = data.source_lines()
    coded = AutoTokenizer.from_pretrained(MODEL)(
        lines, padding=True, truncation=True, max_length=20, return_tensors="pt"
    )
    return data.split(coded["input_ids"], coded["attention_mask"], labels, train=512, val=384)

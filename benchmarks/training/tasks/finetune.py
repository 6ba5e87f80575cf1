"""The fine-tune of a pretrained model: a minute a run on one core, or seconds on a GPU."""

from functools import cache

import torch
from torch import Tensor

from . import data, schedules
from .loop import Reports, fit

MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def minilm(
    rate: float,
    *,
    seed: int = 0,
    steps: int = 192,
    batch_size: int = 16,
    weight_decay: float = 0.01,
    warmup: int = 19,
    dropout: float = 0.1,
) -> Reports:
    """Which package is a line from? Three epochs of AdamW: warm-up, linear decay, clipping."""
    # Slow to import, and no other task needs it.
    from transformers import AutoModelForSequenceClassification

    torch.manual_seed(seed)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model = AutoModelForSequenceClassification.from_pretrained(
        MODEL, num_labels=len(data.PACKAGES), hidden_dropout_prob=dropout, dtype=torch.float32
    )
    model.to(device).train()

    def loss(*batch: Tensor) -> Tensor:
        tokens, mask, labels = (column.to(device) for column in batch)
        return model(tokens, attention_mask=mask, labels=labels).loss

    yield from fit(
        model,
        loss,
        torch.optim.AdamW(model.parameters(), rate, weight_decay=weight_decay),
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
        lines, padding=True, truncation=True, max_length=24, return_tensors="pt"
    )
    return data.split(coded["input_ids"], coded["attention_mask"], labels, train=1024, val=512)

"""Fine-tunes of a pretrained model, the smallest BERT."""

from functools import cache
from types import ModuleType

import torch
from torch import Tensor, nn

from . import data, schedules
from .loop import Reports, cross_entropy, fit

MODEL = "google/bert_uncased_L-2_H-128_A-2"
MASK, PASSAGE, HIDDEN_WORDS = 103, 20, 3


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
    classifier = _transformers().AutoModelForSequenceClassification
    torch.manual_seed(seed)
    model = classifier.from_pretrained(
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


def lora(
    rate: float,
    *,
    seed: int = 0,
    rank: int = 8,
    steps: int = 64,
    batch_size: int = 8,
    warmup: int = 4,
) -> Reports:
    """LoRA on masked words of Python's manual: AdamW, level after a warm-up, clipped hard."""
    model = _transformers().AutoModelForMaskedLM.from_pretrained(MODEL)
    torch.manual_seed(seed)
    model.requires_grad_(False).train()
    for layer in model.bert.encoder.layer:
        attention = layer.attention.self
        attention.query = Adapted(attention.query, rank)
        attention.value = Adapted(attention.value, rank)
    adapters = [weight for weight in model.parameters() if weight.requires_grad]

    def loss(tokens: Tensor) -> Tensor:
        rows = torch.arange(len(tokens))[:, None]
        places = 1 + torch.rand(len(tokens), PASSAGE).topk(HIDDEN_WORDS).indices
        states = model.bert(tokens.scatter(1, places, MASK)).last_hidden_state
        return cross_entropy(model.cls)(states[rows, places], tokens[rows, places])

    yield from fit(
        model,
        loss,
        torch.optim.AdamW(adapters, rate, weight_decay=0.0),
        _passages(),
        steps=steps,
        batch_size=batch_size,
        schedule=schedules.level(rate, steps, warmup),
        clip=0.3,
    )


class Adapted(nn.Module):
    """A frozen layer, plus a change of low rank that starts at zero. LoRA's α is twice the rank."""

    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.down = nn.Linear(frozen.in_features, rank, bias=False)
        self.up = nn.Linear(rank, frozen.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, x: Tensor) -> Tensor:
        return self.frozen(x) + 2 * self.up(self.down(x))


def _transformers() -> ModuleType:
    # Slow to import, and no other tasks need it.
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers


@cache
def _passages() -> data.Split:
    tokenizer = _transformers().AutoTokenizer.from_pretrained(MODEL)
    tokens = torch.tensor(tokenizer.encode(data.manual(), add_special_tokens=False))
    passages = nn.functional.pad(tokens.unfold(0, PASSAGE, PASSAGE), (1, 1))
    passages[:, 0], passages[:, -1] = tokenizer.cls_token_id, tokenizer.sep_token_id
    return data.split(passages, train=len(passages), val=64)


@cache
def _tokens() -> data.Split:
    lines, labels = data.source_lines()
    coded = _transformers().AutoTokenizer.from_pretrained(MODEL)(
        lines, padding=True, truncation=True, max_length=20, return_tensors="pt"
    )
    return data.split(coded["input_ids"], coded["attention_mask"], labels, train=512, val=384)

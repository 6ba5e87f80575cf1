"""Train a small GPT on the characters of Python's language reference, in the style of nanoGPT."""

import argparse
import math
import re
import time
from pydoc_data.topics import topics

import torch
from torch import nn
from torch.nn import functional as F

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--lr", type=float, default=6e-4)
parser.add_argument("--min-lr", type=float, default=6e-5)
parser.add_argument("--max-iters", type=int, default=500)
parser.add_argument("--warmup-iters", type=int, default=40)
parser.add_argument("--batch-size", type=int, default=8)
parser.add_argument("--block-size", type=int, default=32)
parser.add_argument("--n-embd", type=int, default=48)
parser.add_argument("--weight-decay", type=float, default=0.1)
parser.add_argument("--seed", type=int, default=1337)
args = parser.parse_args()
torch.manual_seed(args.seed)

text = re.sub(" +", " ", "\n".join(topics.values()))
stoi = {char: index for index, char in enumerate(sorted(set(text)))}
data = torch.tensor([stoi[char] for char in text])
train_data, val_data = data.tensor_split([int(0.9 * len(data))])


def get_batch(source: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    starts = torch.randint(len(source) - args.block_size, (args.batch_size, 1))
    places = starts + torch.arange(args.block_size)
    return source[places], source[places + 1]


class Block(nn.Module):
    def __init__(self, width: int, heads: int = 4) -> None:
        super().__init__()
        self.heads = heads
        self.qkv = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.proj = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        q, k, v = self.qkv(x).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.proj(attended.transpose(1, 2).flatten(2))
        return x + self.mlp(x)


class GPT(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.wte = nn.Parameter(0.02 * torch.randn(len(stoi), width))
        self.wpe = nn.Parameter(0.02 * torch.randn(args.block_size, width))
        self.blocks = nn.Sequential(Block(width), Block(width), nn.LayerNorm(width))

    def forward(self, x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        logits = self.blocks(F.embedding(x, self.wte) + self.wpe) @ self.wte.T
        return F.cross_entropy(logits.flatten(0, 1), y.flatten())


def get_lr(it: int) -> float:
    if it < args.warmup_iters:
        return args.lr * (it + 1) / (args.warmup_iters + 1)
    ratio = (it - args.warmup_iters) / (args.max_iters - args.warmup_iters)
    return args.min_lr + 0.5 * (1 + math.cos(math.pi * ratio)) * (args.lr - args.min_lr)


@torch.no_grad()
def estimate_loss(source: torch.Tensor, batches: int = 20) -> float:
    return sum(model(*get_batch(source)).item() for _ in range(batches)) / batches


model = GPT(args.n_embd)
print(f"number of parameters: {sum(p.numel() for p in model.parameters()) / 1e6:.2f}M")
groups = [
    {"params": [p for p in model.parameters() if p.dim() > 1], "weight_decay": args.weight_decay},
    {"params": [p for p in model.parameters() if p.dim() == 1], "weight_decay": 0.0},
]
optimizer = torch.optim.AdamW(groups, lr=args.lr, betas=(0.9, 0.95))

for it in range(args.max_iters + 1):
    if it % 100 == 0 or it == args.max_iters:
        train_loss, val_loss = estimate_loss(train_data), estimate_loss(val_data)
        print(f"step {it}: train loss {train_loss:.4f}, val loss {val_loss:.4f}")
    if it == args.max_iters:
        break
    began = time.time()
    for group in optimizer.param_groups:
        group["lr"] = get_lr(it)
    loss = model(*get_batch(train_data))
    optimizer.zero_grad(set_to_none=True)
    loss.backward()
    nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    if it % 5 == 0:
        print(f"iter {it}: loss {loss.item():.4f}, time {(time.time() - began) * 1000:.2f}ms")

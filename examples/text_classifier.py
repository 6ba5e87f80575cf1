"""Guess which of Python's packages a line of code is from. With so few lines, it soon overfits."""

import argparse
import re
import sysconfig
from collections import Counter
from pathlib import Path

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

PACKAGES = ["asyncio", "email", "http", "importlib", "logging", "multiprocessing", "unittest"]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--lr", type=float, default=1e-3)
parser.add_argument("--epochs", type=int, default=30)
parser.add_argument("--batch-size", type=int, default=64)
parser.add_argument("--hidden", type=int, default=64)
parser.add_argument("--dropout", type=float, default=0.0)
parser.add_argument("--weight-decay", type=float, default=1e-5)
parser.add_argument("--seed", type=int, default=42)
args = parser.parse_args()
torch.manual_seed(args.seed)

labels = {}
for label, package in enumerate(PACKAGES):
    for path in sorted(Path(sysconfig.get_path("stdlib"), package).glob("*.py")):
        for line in path.read_text("utf-8").lower().splitlines():
            if len(words := tuple(re.findall("[a-z]+", line))) >= 5:
                labels[words] = label
lines = list(labels)
lines = [lines[index] for index in torch.randperm(len(lines))[:3000]]

counts = Counter(word for line in lines[:2000] for word in line)
vocabulary = {word: index for index, (word, _) in enumerate(counts.most_common(1000))}
x = torch.zeros(len(lines), len(vocabulary))
for row, line in enumerate(lines):
    x[row, [vocabulary[word] for word in line if word in vocabulary]] = 1
y = torch.tensor([labels[line] for line in lines])
loader = DataLoader(TensorDataset(x[:2000], y[:2000]), args.batch_size, shuffle=True)
x_val, y_val = x[2000:], y[2000:]
print(f"Training on {len(x) - len(x_val)} lines, validating on {len(x_val)}")

model = nn.Sequential(
    nn.Linear(len(vocabulary), args.hidden),
    nn.ReLU(),
    nn.Linear(args.hidden, args.hidden),
    nn.ReLU(),
    nn.Dropout(args.dropout),
    nn.Linear(args.hidden, len(PACKAGES)),
)
criterion = nn.CrossEntropyLoss()
optimizer = torch.optim.Adam(model.parameters(), lr=args.lr, weight_decay=args.weight_decay)

for epoch in range(1, args.epochs + 1):
    model.train()
    total = 0.0
    for inputs, targets in loader:
        optimizer.zero_grad()
        loss = criterion(model(inputs), targets)
        loss.backward()
        optimizer.step()
        total += loss.item()
    model.eval()
    with torch.no_grad():
        logits = model(x_val)
    accuracy = (logits.argmax(1) == y_val).float().mean()
    print(
        f"Epoch {epoch}/{args.epochs} - train_loss: {total / len(loader):.4f}"
        f" - val_loss: {criterion(logits, y_val):.4f} - val_acc: {accuracy:.2%}"
    )

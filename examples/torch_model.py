"""Tune a PyTorch model in place, then train it with the answer: `python torch_model.py`."""

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from halfstep.studies import tune_model

torch.manual_seed(0)
inputs = torch.randn(2560, 8)
classes = (inputs[:, 0] * inputs[:, 1] + 0.3 * torch.randn(2560) > 0).long()
loader = DataLoader(TensorDataset(inputs[:2048], classes[:2048]), batch_size=64, shuffle=True)
validation = DataLoader(TensorDataset(inputs[2048:], classes[2048:]), batch_size=256)
model = nn.Sequential(nn.Linear(8, 64), nn.ReLU(), nn.Dropout(0.1), nn.Linear(64, 2))
optimizer = torch.optim.AdamW(model.parameters())
loss = nn.CrossEntropyLoss()

result = tune_model(model, optimizer, loss, loader, validation=validation, epochs=5)
print(result.reason)

for group, rate in zip(optimizer.param_groups, result.details["learning_rates"], strict=True):
    group["lr"] = rate
for _ in range(5):
    for batch, target in loader:
        optimizer.zero_grad()
        loss(model(batch), target).backward()
        optimizer.step()
held_out = loss(model.eval()(inputs[2048:]), classes[2048:])
print(f"Trained at {result.recommended:.3g} to a validation loss of {held_out:.3f}")

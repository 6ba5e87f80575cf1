"""A plain PyTorch script that saves `model.pt`, and resumes from it if it is there.

    halfstep tune -- python torch_script.py

It needs no flag for its rate. Each trial runs in a scratch copy of the folder, so
no trial meets another's checkpoint.
"""

from pathlib import Path

import torch
from torch import nn

torch.manual_seed(0)
inputs = torch.randn(2560, 2)
classes = (inputs.norm(dim=1) * 1.25).long().clamp(max=2)  # Three rings.

model = nn.Sequential(nn.Linear(2, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 3))
if Path("model.pt").exists():
    model.load_state_dict(torch.load("model.pt"))
optimizer = torch.optim.SGD(model.parameters(), lr=0.001, momentum=0.9)

for epoch in range(8):
    for rows in torch.randperm(2048).split(64):
        loss = nn.functional.cross_entropy(model(inputs[rows]), classes[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    with torch.no_grad():
        held_out = nn.functional.cross_entropy(model(inputs[2048:]), classes[2048:])
    print(f"epoch {epoch}: validation loss {held_out:.4f}")
    torch.save(model.state_dict(), "model.pt")

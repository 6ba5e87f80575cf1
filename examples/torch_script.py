"""A plain PyTorch script that saves `model.pt`, and resumes from it if it is there.

    halfstep tune -- python torch_script.py --lr {step_size} --seed {seed}

Each trial runs in a scratch copy of the folder, so no trial meets another's checkpoint.
"""

import argparse
from pathlib import Path

import torch
from torch import nn

parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float, default=0.01)
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()

torch.manual_seed(0)
inputs = torch.randn(2048, 2)
classes = (inputs.norm(dim=1) * 1.25).long().clamp(max=2)  # Three rings.

torch.manual_seed(args.seed)
model = nn.Sequential(nn.Linear(2, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 3))
if Path("model.pt").exists():
    model.load_state_dict(torch.load("model.pt"))
optimizer = torch.optim.SGD(model.parameters(), lr=args.lr, momentum=0.9)

for epoch in range(8):
    for rows in torch.randperm(len(inputs)).split(64):
        loss = nn.functional.cross_entropy(model(inputs[rows]), classes[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        print(f"epoch {epoch} loss:", loss)
    torch.save(model.state_dict(), "model.pt")

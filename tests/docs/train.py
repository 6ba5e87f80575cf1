"""Stands in for the reader's `train.py`: gradient descent on a bowl, in a few milliseconds."""

import argparse
import re
import runpy
from pathlib import Path

parser = argparse.ArgumentParser()
for name, default in {"lr": None, "wd": 0, "warmup": 0, "width": 32, "seed": 0}.items():
    parser.add_argument(f"--{name}", type=float, default=default)
parser.add_argument("--config", type=Path)
parser.add_argument("--out", type=Path)
args = parser.parse_args()
if args.config:
    for name, value in re.findall(r"(\w+): (\S+)", args.config.read_text()):
        setattr(args, name, float(value))
if args.lr is None:
    runpy.run_path("examples/torch_script.py")
    raise SystemExit

curvatures, weights = [args.width / 2**n for n in range(8)], [0.0] * 8
for step in range(1, 81):
    loss, val_loss = (sum((w - best) * (w - best) for w in weights) / 8 for best in (1, 0.9))
    print(f"step {step} loss={loss:.5g} val_loss={val_loss + 0.1:.5g} val_acc={1 / (1 + loss):.3f}")
    rate = args.lr * min(1, step / (args.warmup + 1))
    weights = [
        w - rate * c * (w - 1 + args.wd * w) for w, c in zip(weights, curvatures, strict=True)
    ]
if args.out:
    (args.out / "weights.txt").write_text(str(weights))

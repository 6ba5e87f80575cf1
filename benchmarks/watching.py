"""What the PyTorch hook adds to a step: `python benchmarks/watching.py [DEVICE]`."""

import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from halfstep.studies.runners.command.hook.watch import Watch

# Steps with and without the hook take turns in one process, so that a busy machine slows both.
SCRIPT = """
import sys, time, torch
weights = torch.ones(4, device=sys.argv[1], requires_grad=True)
optimizer = torch.optim.SGD([weights], 1e-3)
hooked = torch.autograd.backward, torch.optim.SGD.step

def seconds(backward, step):
    start = time.process_time()
    for _ in range(200):
        optimizer.zero_grad()
        backward((weights * weights).sum())
        step(optimizer)
    return (time.process_time() - start) / 200

for _ in range(50):
    print(seconds(*hooked), seconds(*(function.__wrapped__ for function in hooked)))
"""

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        env = {**os.environ, **Watch(Path(folder, "reports")).environment(os.environ, 2.0)}
        argv = [sys.executable, "-c", SCRIPT, *(sys.argv[1:] or ["cpu"])]
        lines = subprocess.check_output(argv, env=env, text=True).splitlines()
    pairs = [[1e6 * float(seconds) for seconds in line.split()] for line in lines]
    added, plain = (statistics.median(x) for x in zip(*((a - b, b) for a, b in pairs), strict=True))
    print(f"The hook adds {added:.0f} µs to a step of {plain:.0f} µs.")

"""Sixteen step sizes as lanes of one vmap call, against the same sixteen one after another.

`python benchmarks/torch_lanes.py [DEVICE]` uses the GPU if there is one. Times are those of whole
studies, so they include the baseline and the check that the model can run in lanes.

Near the edge training is chaotic, so the last column is a control: serial runs against serial
runs whose weights start one floating-point number higher.
"""

import sys
import time

import torch
from torch_tasks import TASKS

from halfstep.studies import tune_model

LANES = 16
COLUMNS = (
    *("task", "serial", "lanes", "times as fast", "same verdicts", "same edge", "same answer"),
    "same verdicts, serial with the last bit changed",
)


def study(task, device, lanes, steps, nudged=False):
    model, optimizer, loss, loader = task.parts()
    for weight in model.parameters() if nudged else []:
        weight.data = weight.data.nextafter(torch.tensor(torch.inf))
    # Half-octaves around the edge, where verdicts are at their most delicate.
    lowest = {"SGD": -5, "momentum": -7}.get(task.optimizer, -9)
    values = [2 ** (lowest + k / 2) for k in range(LANES)]
    search = {"name": "grid", "values": values, "refine": False}
    began = time.perf_counter()
    result = tune_model(
        model.to(device), optimizer, loss, loader, search=search, steps=steps, lanes=lanes
    )
    assert result.details["lanes"] == lanes, result.details
    return result, time.perf_counter() - began


def same_verdicts(one, other):
    pairs = zip(one.history, other.history, strict=False)
    return f"{sum(a.verdict == b.verdict for a, b in pairs if a.purpose == 'search')} of {LANES}"


def main():
    device = sys.argv[1] if sys.argv[1:] else "cuda" if torch.cuda.is_available() else "cpu"
    print(f"On {device}, with {torch.get_num_threads()} thread(s).\n")
    print("|", " | ".join(COLUMNS), "|\n" + "|---" * len(COLUMNS) + "|")
    for task in TASKS:
        study(task, device, LANES, steps=2)
        (one, slow), (many, fast) = (study(task, device, n, task.steps) for n in (1, LANES))
        control, _ = study(task, device, 1, task.steps, nudged=True)
        print(
            f"| {task.label} | {slow:.2f} s | {fast:.2f} s | {slow / fast:.1f}",
            f"| {same_verdicts(one, many)} | {one.gamma_div == many.gamma_div}",
            f"| {one.recommended == many.recommended} | {same_verdicts(one, control)} |",
            flush=True,
        )


if __name__ == "__main__":
    main()

"""Time and memory to load a large, clean CSV file, beside the fastest library calls.

    python benchmarks/reading.py [csv | sparse]

Each measurement has a process of its own. Times leave out imports, and are the best of five.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

MEGABYTES = 200
COLUMNS = 21

# ru_maxrss would start from this process's own peak, which a child inherits.
MEASURE = """
import json, sys, time
def peak():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024
{imports}
path, times = sys.argv[1], []
for attempt in range({repeats}):
    start = time.perf_counter()
    {call}
    times.append(time.perf_counter() - start)
    memory = peak() if attempt == 0 else memory
print(json.dumps([min(times), memory]))
"""
OURS = (
    "from halfstep.studies.data import delimited, load\n"
    "from halfstep.studies.data.settings import TableSettings",
    "load(path, TableSettings(target='y'), 'regression')",
)
PEERS = {
    "pyarrow.csv.read_csv": ("from pyarrow import csv", "csv.read_csv(path)", 5),
    "pandas.read_csv": ("import pandas", "pandas.read_csv(path)", 5),
    "numpy.loadtxt": ("import numpy", "numpy.loadtxt(path, delimiter=',', skiprows=1)", 1),
}
TUNE = (
    "from halfstep.studies import tune",
    "assert tune({'problem': {'name': 'logistic', 'dataset': path}, 'steps': 100}).recommended",
)


def measure(path, imports, call, repeats=5):
    code = MEASURE.format(imports=imports, call=call, repeats=repeats)
    return json.loads(subprocess.check_output([sys.executable, "-c", code, path]))


def write_csv(path, style, tenths):
    """Write one block of random rows again and again, and return the array's size in bytes."""
    values = np.random.default_rng(0).standard_normal((1000, COLUMNS))
    block = "".join(",".join(style % value for value in row) + "\n" for row in values)
    copies = round(MEGABYTES * 1e5 / len(block)) * tenths
    with path.open("w") as file:
        file.write(",".join([*(f"x{index}" for index in range(1, COLUMNS)), "y"]) + "\n")
        file.writelines([block] * copies)
    return values.nbytes * copies


def dense(folder):
    print("| numbers | reader | seconds | time / fastest library | peak memory / array |")
    print("|---|---|---|---|---|")
    for name, style in {"6 decimals": "%.6f", "17 digits": "%.17g"}.items():
        large, small = folder / "large.csv", folder / "small.csv"
        size = write_csv(large, style, 10)
        write_csv(small, style, 1)
        found = {peer: measure(large, *how) for peer, how in PEERS.items()}
        fastest = min(seconds for seconds, _ in found.values())
        found["halfstep"] = measure(large, *OURS)
        for reader, (seconds, peak) in found.items():
            ratios = f"{seconds / fastest:.2f} | {peak / size:.2f}"
            print(f"| {name} | {reader} | {seconds:.2f} | {ratios} |")
        tenth, _ = measure(small, *OURS)
        growth = found["halfstep"][0] / tenth
        print(f"| {name} | halfstep, a tenth of the rows | {tenth:.2f} | 1/{growth:.1f} of all | |")


def sparse(folder, size=100_000, entries=50):
    random = np.random.default_rng(0)
    path, weights = folder / "sparse.txt", random.standard_normal(size)
    with path.open("w") as file:
        for _ in range(size):
            columns = np.sort(random.choice(size, entries, replace=False))
            values = random.standard_normal(entries).round(4)
            pairs = " ".join(map("{}:{}".format, (columns + 1).tolist(), values.tolist()))
            file.write(f"{np.sign(weights[columns] @ values):+.0f} {pairs}\n")
    seconds, peak = measure(path, *TUNE, repeats=1)
    print("\n| sparse problem | seconds to tune, 100 steps | peak memory |\n|---|---|---|")
    print(f"| {size:,} × {size:,}, {entries} a row | {seconds:.0f} | {peak / 1e9:.2f} GB |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or ["csv", "sparse"]:
            {"csv": dense, "sparse": sparse}[part](Path(scratch))

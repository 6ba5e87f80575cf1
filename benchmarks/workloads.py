"""The problems that the speed benchmarks share. All data is made here, from a seed."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Workload:
    problem: str
    optimizer: str = "gd"
    rows: int = 0
    columns: int = 2
    entries: int = 0
    """Non-zero cells to a row, for sparse data."""
    steps: int = 1000
    batch_size: int | None = None
    seed: int = 0
    settings: dict = field(default_factory=dict)

    @property
    def label(self):
        shape = f" {self.rows:,} × {self.columns:,}" if self.rows else ""
        batch = f", batch {self.batch_size}" if self.batch_size else ""
        steps = f", {self.steps:,} steps" if self.steps != 1000 else ""
        kind = " sparse" if self.entries else ""
        return f"{self.problem}{kind}{shape}, {self.optimizer}{batch}{steps}"

    def data(self):
        """Correlated features of uneven scale, and a noisy target that depends on them."""
        if not self.rows:
            return None, None
        rng = np.random.default_rng(self.seed)
        rows, columns = self.rows, self.columns
        if self.entries:
            from scipy import sparse

            common = (columns * rng.random(rows * self.entries) ** 3).astype(np.int32)
            places = (np.repeat(np.arange(rows, dtype=np.int32), self.entries), common)
            features = sparse.csr_array((rng.random(common.size), places), shape=(rows, columns))
        else:
            features = rng.standard_normal((rows, columns)) + 0.7 * rng.standard_normal((rows, 1))
            features *= np.exp(rng.uniform(-1, 1, columns))
        classes = 5 if self.problem == "softmax" else 1
        signal = features @ rng.standard_normal((columns, classes))
        signal = (signal - signal.mean(axis=0)) / signal.std(axis=0)
        noisy = signal + 0.4 * rng.standard_normal(signal.shape)
        if self.problem == "softmax":
            return features, noisy.argmax(axis=1).astype(float)
        if self.problem in ("logistic", "hinge"):
            return features, np.where(noisy[:, 0] > 0, 1.0, -1.0)
        return features, noisy[:, 0] + (np.abs(signal[:, 0]) if self.problem == "mlp" else 0)

    def spec(self, dataset=None):
        problem = {"name": self.problem, **self.settings}
        if self.rows:
            problem["dataset"] = dataset
        optimizer, steps, batch_size = self.optimizer, self.steps, self.batch_size
        return {
            "problem": problem,
            "optimizer": optimizer,
            "steps": steps,
            "batch_size": batch_size,
        }

    def save(self, folder):
        """Write dense data as a user would have it, and return the file."""
        np.save(folder / "data.npy", np.column_stack(self.data()))
        return folder / "data.npy"


TUNED = [
    Workload("rosenbrock"),
    Workload("least_squares", "momentum", rows=50_000, columns=40, steps=200, seed=12),
    Workload("logistic", rows=1797, columns=64),
    Workload("logistic", rows=1_000_000, columns=20, batch_size=256),
    Workload("mlp", "adam", rows=2000, columns=20, batch_size=64, settings={"hidden": [32]}),
    Workload("softmax", "rmsprop", rows=5000, columns=30, batch_size=128, seed=13),
    Workload("hinge", rows=20_000, columns=20_000, entries=30, batch_size=64, seed=14),
]

UNSEEN = [
    Workload("logistic", "momentum", rows=6000, columns=24, steps=400, seed=21),
    Workload("logistic", rows=30_000, columns=50_000, entries=15, batch_size=32, seed=22),
    Workload("softmax", "nesterov", rows=900, columns=45, steps=400, seed=23),
    Workload("mlp", rows=8000, columns=12, batch_size=32, seed=24, settings={"hidden": [48]}),
    Workload("least_squares", "adam", rows=100_000, columns=60, batch_size=128, seed=25),
    Workload("absolute", "rmsprop", rows=1500, columns=18, steps=600, seed=26),
]
"""Written once the tuning was over. One that comes to shape the code moves to `TUNED`."""

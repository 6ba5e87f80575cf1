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
        """Write the data as a user would have it, and return the file."""
        features, target = self.data()
        if not self.entries:
            np.save(folder / "data.npy", np.column_stack([features, target]))
            return folder / "data.npy"
        with (folder / "data.svm").open("w") as file:
            for row, label in enumerate(target.tolist()):
                cut = slice(*features.indptr[row : row + 2])
                cells = zip(
                    features.indices[cut].tolist(), features.data[cut].tolist(), strict=True
                )
                file.write(f"{label} " + " ".join(f"{k + 1}:{value}" for k, value in cells) + "\n")
        return folder / "data.svm"


TUNED = [
    Workload("rosenbrock"),
    Workload(
        "quadratic", "momentum", settings={"eigenvalues": np.geomspace(0.1, 50, 100).tolist()}
    ),
    Workload("logistic", rows=1797, columns=64),
    Workload("least_squares", rows=200, columns=10),
    Workload("logistic", rows=10_000, columns=5000, entries=20, steps=300),
    Workload("logistic", rows=1_000_000, columns=20, batch_size=256),
    Workload("mlp", "adam", rows=2000, columns=20, batch_size=64, settings={"hidden": [32]}),
]

# Written once the tuning was over.
UNSEEN = [
    Workload("rosenbrock", "adam", steps=2000, settings={"x0": [0.3, -1.4]}),
    Workload("logistic", "nesterov", rows=2200, columns=57, seed=11),
    Workload("least_squares", "momentum", rows=50_000, columns=40, steps=200, seed=12),
    Workload("softmax", "rmsprop", rows=5000, columns=30, batch_size=128, seed=13),
    Workload("hinge", rows=20_000, columns=20_000, entries=30, batch_size=64, seed=14),
    Workload("absolute", "adam", rows=600, columns=25, seed=15),
    Workload("mlp", "momentum", rows=300, columns=8, steps=500, seed=16, settings={"hidden": [24]}),
]

WORKLOADS = TUNED + UNSEEN

"""What a skilled user would write instead of halfstep: a NumPy loop, and a jax.vmap sweep.

Both take the start, the update rule and the mini-batches of halfstep's own runs.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from halfstep.optimizers.batches import Batches

CHECK_EVERY = 25


def model(work, xp):
    """The start, and the loss and gradient as functions of (x, features, target)."""
    if work.problem == "rosenbrock":

        def gradient(x, a, y):
            valley = x[1] - x[0] * x[0]
            return xp.array([-2 * (1 - x[0]) - 400 * x[0] * valley, 200 * valley])

        def loss(x, a, y):
            return (1 - x[0]) ** 2 + 100 * (x[1] - x[0] ** 2) ** 2

        return np.array(work.settings.get("x0", [-1.2, 1.0])), loss, gradient
    return network(work, xp) if work.problem == "mlp" else linear(work, xp)


def linear(work, xp):
    """Linear models. The features end in a column of ones."""

    def shares(z):
        powers = xp.exp(z - z.max(axis=1, keepdims=True))
        return powers / powers.sum(axis=1, keepdims=True)

    def is_class(y):
        return y[:, None] == xp.arange(5)

    row_loss, slope = {
        "least_squares": (lambda z, y: (z - y) ** 2 / 2, lambda z, y: z - y),
        "absolute": (lambda z, y: xp.abs(z - y), lambda z, y: xp.sign(z - y)),
        "logistic": (lambda z, y: xp.logaddexp(0, -y * z), lambda z, y: -y / (1 + xp.exp(y * z))),
        "hinge": (lambda z, y: xp.maximum(0, 1 - y * z), lambda z, y: -y * (y * z < 1)),
        "softmax": (
            lambda z, y: -xp.log((shares(z) * is_class(y)).sum(axis=1)),
            lambda z, y: shares(z) - is_class(y),
        ),
    }[work.problem]
    shape = (work.columns + 1, 5) if work.problem == "softmax" else work.columns + 1
    return (
        np.zeros(shape),
        lambda x, a, y: row_loss(a @ x, y).mean(),
        lambda x, a, y: (slope(a @ x, y).T @ a).T / len(y),
    )


def network(work, xp):
    """One hidden ReLU layer and a squared loss, from the same start as halfstep's."""
    (hidden,), inputs = work.settings["hidden"], work.columns + 1
    rng, cut = np.random.default_rng(0), hidden * inputs
    first = rng.uniform(-1, 1, cut) / math.sqrt(work.columns)
    start = np.concatenate([first, rng.uniform(-1, 1, hidden + 1) / math.sqrt(hidden)])

    def forward(x, a, y):
        active = xp.maximum(a @ x[:cut].reshape(hidden, inputs).T, 0)
        return active, active @ x[cut:-1] + x[-1] - y

    def gradient(x, a, y):
        active, error = forward(x, a, y)
        error = error / len(y)
        back = error[:, None] * x[cut:-1] * (active > 0)
        return xp.concatenate([(back.T @ a).ravel(), error @ active, error.sum(keepdims=True)])

    return start, lambda x, a, y: (forward(x, a, y)[1] ** 2).mean() / 2, gradient


def update(optimizer, xp):
    """One step of torch.optim's rule: (x, m, v) from (x, m, v, gradient, step size, step)."""

    def gd(x, m, v, g, size, k):
        return x - size * g, m, v

    def momentum(x, m, v, g, size, k):
        m = 0.9 * m + g
        return x - size * m, m, v

    def nesterov(x, m, v, g, size, k):
        m = 0.9 * m + g
        return x - size * (g + 0.9 * m), m, v

    def rmsprop(x, m, v, g, size, k):
        v = 0.9 * v + 0.1 * g * g
        return x - size * g / (xp.sqrt(v) + 1e-8), m, v

    def adam(x, m, v, g, size, k):
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
        return x - size / (1 - 0.9**k) * m / (xp.sqrt(v / (1 - 0.999**k)) + 1e-8), m, v

    return {rule.__name__: rule for rule in (gd, momentum, nesterov, rmsprop, adam)}[optimizer]


def prepared(work, features, target):
    """The features with a column of ones, and the rows of each step."""
    if not work.rows:
        return None, None, None
    ones = np.ones((work.rows, 1))
    if work.entries:
        from scipy import sparse

        features = sparse.hstack([features, sparse.csr_array(ones)], format="csr")
    else:
        features = np.hstack([features, ones])
    if not work.batch_size:
        return features, target, None
    batches = Batches(work.rows, work.batch_size)
    return features, target, np.array([batches.at(step) for step in range(work.steps)])


def trainer(work, data):
    """`train(step_size)`: the final loss on all the data. A run that overflows is left early."""
    a, y, batches = prepared(work, *data)
    (start, loss, gradient), step = model(work, np), update(work.optimizer, np)
    if work.entries and batches is None:
        a = Sparse(a)

    @np.errstate(all="ignore")
    def train(size):
        x, m, v = start, 0.0, 0.0
        for k in range(1, work.steps + 1):
            if batches is None:
                g = gradient(x, a, y)
            else:
                g = gradient(x, a[batches[k - 1]], y[batches[k - 1]])
            x, m, v = step(x, m, v, g, size, k)
            if k % CHECK_EVERY == 0 and not np.isfinite(x).all():
                return math.inf
        return float(np.fmin(loss(x, a, y), math.inf))

    return train


class Sparse:
    """A sparse matrix with its transpose made once, not at every step."""

    __array_ufunc__ = None

    def __init__(self, matrix):
        self.matrix, self.transpose = matrix, matrix.T.tocsr()

    def __matmul__(self, other):
        return self.matrix @ other

    def __rmatmul__(self, other):
        return (self.transpose @ other.T).T


@dataclass
class Padded:
    """Sparse rows padded to one length, for jax, whose own sparse arrays are slow to index."""

    places: np.ndarray
    values: np.ndarray
    columns: int

    @classmethod
    def of(cls, matrix):
        counts = np.diff(matrix.indptr)
        filled = np.arange(counts.max()) < counts[:, None]
        places, values = np.zeros(filled.shape, np.int32), np.zeros(filled.shape)
        places[filled], values[filled] = matrix.indices, matrix.data
        return cls(places, values, matrix.shape[1])

    def __getitem__(self, rows):
        return Padded(self.places[rows], self.values[rows], self.columns)

    def __matmul__(self, x):
        return (self.values * x[self.places]).sum(axis=1)

    def __rmatmul__(self, slopes):
        from jax.ops import segment_sum

        terms = self.values * slopes[:, None]
        return segment_sum(terms.ravel(), self.places.ravel(), self.columns)


@cache
def _jax():
    import jax

    jax.config.update("jax_enable_x64", True)
    jax.tree_util.register_dataclass(Padded, ["places", "values"], ["columns"])
    jax.jit(abs)(1.0)
    return jax


def sweeper(work, data):
    """`compiled(step_sizes)`: a call that runs one jitted scan, vmapped over them, in float64."""
    jax = _jax()
    jnp = jax.numpy
    a, y, batches = prepared(work, *data)
    given = jax.device_put((Padded.of(a) if work.entries else a, y, batches))
    (start, loss, gradient), step = model(work, jnp), update(work.optimizer, jnp)

    def run(size, a, y, batches):
        def one(state, k):
            rows = (a, y) if batches is None else (a[batches[k - 1]], y[batches[k - 1]])
            return step(*state, gradient(state[0], *rows), size, k), None

        zeros = jnp.zeros(start.shape)
        (x, _, _), _ = jax.lax.scan(one, (start, zeros, zeros), jnp.arange(1, work.steps + 1))
        return loss(x, a, y)

    def compiled(step_sizes):
        sweep = jax.jit(jax.vmap(run, in_axes=(0, None, None, None)))
        ready = sweep.lower(step_sizes, *given).compile()
        return lambda: np.asarray(ready(step_sizes, *given))

    return compiled

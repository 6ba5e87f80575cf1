"""Shares a large sum among the cores.

BLAS's own threads spin while they wait, so on products as small as a block of rows they gain little
on an idle machine and lose fourfold on a busy one. Here each thread takes whole blocks, with their
elementwise work, and the order of the additions does not depend on how many threads there are.
"""

import contextvars
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, reduce
from operator import iadd
from typing import Any, TypeVar

import numpy as np

from halfstep.optimizers.arrays import Array

Item = TypeVar("Item")

SHARES = 16
LEAST_COST = 10_000
"""Below this BLAS starts no threads, and looking for it would take longer than a run."""
LEAST_SHARED_WORK = 1_500_000
"""Multiplications that take several times as long as waking a thread."""

_taken = threading.Lock()
_helpers: contextvars.ContextVar[tuple[ThreadPoolExecutor, int] | None]
_helpers = contextvars.ContextVar("helpers", default=None)


def usable_cores() -> int:
    """How many cores this process may use, as within a cluster's allocation."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def own_threads(cost: int) -> Iterator[None]:
    """Take over as many threads as BLAS is allowed, for losses of this `cost` over rows."""
    # BLAS's limit holds for the whole process, so only one caller at a time may change it.
    if cost < LEAST_COST or not _taken.acquire(blocking=False):
        yield
        return
    # Freeing one large array raises glibc's thresholds, so that the small ones that each step frees
    # are used again rather than given back to the system and faulted in anew.
    np.empty(2**21)
    with ExitStack() as stack:
        stack.callback(_taken.release)
        threads = min(max((blas["num_threads"] for blas in _blas().info()), default=1), SHARES)
        stack.enter_context(_blas().limit(limits=1))
        pool = stack.enter_context(ThreadPoolExecutor(threads))
        stack.callback(_helpers.reset, _helpers.set((pool, threads - 1)))
        yield


def shared_sum(term: Callable[[Item], Array], items: Sequence[Item], work: int) -> Array:
    """Σ term(item), which takes about `work` multiplications. Each term is a new array."""
    if len(items) == 1:
        return term(items[0])
    count = min(len(items), SHARES)
    waiting, sums = iter(range(count)), {}

    def take_shares() -> None:
        for share in waiting:
            some = items[share * len(items) // count : (share + 1) * len(items) // count]
            sums[share] = reduce(iadd, map(term, some))

    pool, helpers = _helpers.get() or (None, 0)
    wanted = min(helpers, count - 1, work // LEAST_SHARED_WORK)
    # A copy of the context carries NumPy's error state to the helper.
    called = [
        pool.submit(contextvars.copy_context().run, take_shares) for _ in range(wanted) if pool
    ]
    take_shares()
    for call in called:
        if not call.cancel():
            call.result()
    total: Array = reduce(iadd, (sums[share] for share in range(count)))
    return total


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")

"""A real server for the benchmarks, started as the tests start theirs."""

import sys
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))

from live_server import HALFSTEP, LiveServer

__all__ = ["HALFSTEP", "served"]


@contextmanager
def served(home):
    """The client of a server whose first job, which loads the modules, is behind it."""
    with LiveServer(home) as server:
        server.client.tune({"problem": "quadratic"})
        yield server.client

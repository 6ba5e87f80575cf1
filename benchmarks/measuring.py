"""Times calls, and prints Markdown tables a row at a time."""

import time


def timed(call, *arguments):
    """What the call returns, and its seconds."""
    began = time.perf_counter()
    return call(*arguments), time.perf_counter() - began


def median_time(call, repeats=3):
    """The same, of the median call among several."""
    return sorted((timed(call) for _ in range(repeats)), key=lambda pair: pair[1])[repeats // 2]


def header(*names):
    print()
    row(*names)
    print("|---|" + "--:|" * (len(names) - 1))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)

"""Stopwatches for the benchmarks."""

import statistics
import time


def timed(work):
    """What some work returns, and its seconds."""
    start = time.perf_counter()
    result = work()
    return result, time.perf_counter() - start


def median_seconds(work, repeats=5):
    """After one go to warm up."""
    work()
    return statistics.median(timed(work)[1] for _ in range(repeats))

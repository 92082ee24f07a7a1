"""Timing for the benchmarks."""

import time
from collections.abc import Callable


def least_seconds(job: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < 5 and sum(times) < 5:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)

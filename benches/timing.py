"""Timing for the benchmarks."""

import resource
import time
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")


def least_seconds(job: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < 5 and sum(times) < 5:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def processor_seconds() -> float:
    """What this process and the children that have ended have used."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def least_processor_seconds(job: Callable[[], Result]) -> tuple[float, Result]:
    times: list[float] = []
    while True:
        start = processor_seconds()
        result = job()
        times.append(processor_seconds() - start)
        if len(times) == 5 or sum(times) > 2:
            return min(times), result

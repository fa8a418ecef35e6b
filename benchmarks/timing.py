"""The stopwatch of the speed benchmarks."""

import time
import tracemalloc


def seconds(call, budget=1.0):
    """Return the shortest of the calls that fit the budget, and make at least one."""
    times = []
    while sum(times) < budget and len(times) < 200:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_bytes(call):
    """Return the most memory that a call holds at once."""
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak

"""Timing Markerlab beside a peer, in one run."""

import time


def best_time(work, repeats=3):
    """The least of several timings, in seconds, and the last result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def report(what, ours, peer, theirs):
    """Print a row of the table in docs/benchmarks.md."""
    print(f"| {what} | {ours:.3g} s | {peer} | {theirs:.3g} s | {theirs / ours:.3g}x |", flush=True)

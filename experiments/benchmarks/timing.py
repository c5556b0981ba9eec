"""Timing Markerlab beside a peer, in one run."""

import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

PEERS = Path(__file__).resolve().parent / "peers"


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


def memory(process):
    """The bytes that a process and its children hold. A page that several share counts once."""
    held = 0
    with suppress(psutil.Error):
        for one in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                used = one.memory_full_info()
                held += getattr(used, "pss", used.uss)
    return held


@dataclass(frozen=True)
class Ran:
    seconds: float
    peak: int
    printed: str

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.peak / 1e6:,.0f} MB"


def whole_process(*arguments, shown=False, **options):
    """Run Python with these arguments, and look at its memory as often as 2% of a core allows."""
    peak, ended = 0, threading.Event()

    def watch():
        nonlocal peak
        pause = 0.25
        while not ended.wait(pause):
            before = time.thread_time()
            peak = max(peak, memory(process))
            pause = max(0.25, 50 * (time.thread_time() - before))

    with tempfile.TemporaryFile("w+") as log:
        streams = {} if shown else {"stdout": log, "stderr": subprocess.DEVNULL}
        start = time.perf_counter()
        process = psutil.Popen([sys.executable, *map(str, arguments)], **streams, **options)
        threading.Thread(target=watch, daemon=True).start()
        process.communicate()
        seconds = time.perf_counter() - start
        ended.set()
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, arguments)
        log.seek(0)
        return Ran(seconds, peak, log.read())

"""Run every benchmark, or those named, and give each one's time and peak memory."""

import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

SCRIPTS = {
    path.stem: path
    for path in sorted(Path(__file__).parent.glob("*.py"))
    if path.stem not in ("run", "timing")
}


def watch(script):
    """Whether it passed, and the most memory that all its processes held at once."""
    process, peak = psutil.Popen([sys.executable, script]), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(
                peak, sum(one.memory_info().rss for one in (process, *process.children(recursive=True)))
            )
        time.sleep(0.25)
    return process.returncode == 0, peak


if __name__ == "__main__":
    failed = []
    for name in sys.argv[1:] or SCRIPTS:
        print(f"\n## {name}", flush=True)
        start = time.perf_counter()
        passed, peak = watch(SCRIPTS[name])
        print(f"{time.perf_counter() - start:.0f} s in all; peak memory {peak / 1e9:.2f} GB, with the peer's")
        failed += [name] * (not passed)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)

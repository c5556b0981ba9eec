"""Run every benchmark, or those named, and give each one's time and peak memory."""

import sys
from pathlib import Path
from subprocess import CalledProcessError

from timing import whole_process

SCRIPTS = {
    path.stem: path
    for path in sorted(Path(__file__).parent.glob("*.py"))
    if path.stem not in ("run", "timing")
}


if __name__ == "__main__":
    failed = []
    for name in sys.argv[1:] or SCRIPTS:
        print(f"\n## {name}", flush=True)
        try:
            print(f"In all, with the peer: {whole_process(SCRIPTS[name], shown=True)}")
        except CalledProcessError:
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)

"""An embedded worker: a fork of the driver, or a fresh interpreter. It ends with the driver."""

import asyncio
import gc
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

from markerlab.aside import Aside, end

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


async def _join(settings: dict[str, Any]) -> None:
    import dask.config
    from distributed import Security, Worker

    dask.config.set(settings["config"])
    async with Worker(
        settings["scheduler"],
        nthreads=1,
        host="127.0.0.1",
        protocol="tls",
        dashboard_address="127.0.0.1:0",
        security=Security(require_encryption=True, **settings["security"]),
        memory_limit=0,
        local_directory=settings["scratch"],
    ) as worker:
        await worker.finished()


def _work(settings: dict[str, Any]) -> None:
    try:
        asyncio.run(_join(settings))
    finally:
        os._exit(0)  # so that it is replaced


class Forked(Aside):
    def brief(self, settings: dict[str, Any]) -> None:
        self.submit(_work, settings)


class Fresh:
    """It runs this module, not the user's script, which therefore needs no `__main__` guard."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,  # an estimator may print rows
            stderr=subprocess.DEVNULL,
            bufsize=0,
            env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(p or "." for p in sys.path)},
            start_new_session=True,  # Ctrl-C is the driver's to handle
        )

    def brief(self, settings: dict[str, Any]) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):  # the cluster replaces it
            self._process.stdin.write(json.dumps(settings).encode() + b"\n")

    @property
    def ended(self) -> bool:
        return self._process.poll() is not None

    def close(self) -> None:
        with self._process:
            if not self.ended:
                end(self._process.pid)


def _end_with_driver() -> None:
    sys.stdin.read()
    end(os.getpid())


if __name__ == "__main__":
    gc.set_threshold(100_000)  # importing makes millions of objects, none of them garbage
    import distributed  # noqa: F401  (loaded while the driver is still starting)

    import markerlab.engine.batch  # noqa: F401

    if briefing := sys.stdin.readline():
        threading.Thread(target=_end_with_driver, daemon=True).start()
        _work(json.loads(briefing))

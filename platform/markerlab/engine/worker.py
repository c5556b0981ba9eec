"""A worker of the embedded cluster. It reads its settings from standard input, and ends when that closes."""

import asyncio
import gc
import json
import os
import sys
import threading


def _end_with_driver() -> None:
    sys.stdin.read()
    os._exit(0)


async def _work() -> None:
    import dask.config
    from distributed import Security, Worker

    import markerlab.engine.batch  # noqa: F401  (loaded while the driver is still starting)

    settings = json.loads(sys.stdin.readline() or "null")
    if settings is None:
        return
    threading.Thread(target=_end_with_driver, daemon=True).start()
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


if __name__ == "__main__":
    gc.set_threshold(100_000)  # importing makes millions of objects, none of them garbage
    asyncio.run(_work())

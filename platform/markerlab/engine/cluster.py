"""A Dask cluster: the user's, or an embedded one that starts and stops by itself."""

import importlib
import os
import tempfile
import time
from collections.abc import Collection
from contextlib import ExitStack, suppress
from typing import Any, Self

from markerlab.aside import can_fork
from markerlab.engine.keys import code_fingerprint
from markerlab.engine.worker import Forked, Fresh
from markerlab.errors import MarkerlabError, listing

PATIENCE = 30.0
"""Seconds to wait while a user's cluster has no worker, unless MARKERLAB_WORKER_WAIT says otherwise."""

_CONFIG = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.scheduler.worker-ttl": None,  # a long fit may hold the interpreter lock
    "distributed.scheduler.allowed-failures": 1,
}
_WORKER_KEYS = ("tls_ca_file", "tls_worker_cert", "tls_worker_key")


def usable_cores() -> int:
    from dask.system import CPU_COUNT  # heeds a container's or a batch job's share

    return int(CPU_COUNT)


def lost(error: BaseException) -> MarkerlabError:
    return MarkerlabError(
        f"The cluster failed ({type(error).__name__}). Finished fits are kept: run the study again."
    )


def _code(modules: Collection[str]) -> list[str]:
    return [code_fingerprint(module) for module in modules]


def _start(modules: Collection[str], workers: int) -> list[Forked | Fresh]:
    # A user's library may hold threads or a GPU, which a fork would not have.
    if workers and all(module.startswith(("markerlab.", "sklearn.")) for module in modules) and can_fork():
        for library in ("distributed", "optuna"):  # once for all
            importlib.import_module(library)
        # They may have made the driver too large after all, and it must never be its own worker.
        return [one if (one := Forked()).forked else Fresh() for _ in range(workers)]
    return [Fresh() for _ in range(workers)]


class Cluster:
    """Runs the code in `modules`.

    Embedded workers talk TLS on loopback with a throwaway certificate, which keeps other users out.
    """

    def __init__(self, modules: Collection[str], workers: int, scheduler: Any = None) -> None:
        self._modules, self._scheduler = modules, scheduler
        # Embedded workers are sure to come, but may import slowly from a network disk.
        self._patience = float(
            os.environ.get("MARKERLAB_WORKER_WAIT", PATIENCE if scheduler else 10 * PATIENCE)
        )
        self._stack = ExitStack()
        self._processes = [] if scheduler else _start(modules, workers)
        self._settings: dict[str, Any] = {}
        self._checked: set[str] = set()
        self._last_staffed = time.monotonic()
        self.client: Any = None

    def connect(self) -> None:
        import dask.config
        from distributed import Client, LocalCluster, Security

        # The cohort is meant to travel, once, however large it is.
        self._stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}))
        if self._scheduler:
            try:
                self.client = Client(self._scheduler, timeout=10, set_as_default=False)
            except (OSError, ValueError, TypeError, RuntimeError) as error:
                raise MarkerlabError(
                    f"No Dask scheduler answers at {self._scheduler}. Start it and check the "
                    "certificates, or leave out --scheduler."
                ) from error
        else:
            enter, security = self._stack.enter_context, Security.temporary()
            enter(dask.config.set(_CONFIG))
            cluster = LocalCluster(
                n_workers=0,
                host="127.0.0.1",
                protocol="tls://",
                security=security,
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=100,
            )
            self.client = Client(enter(cluster), set_as_default=False)
            self._settings = {
                "scheduler": cluster.scheduler_address,
                "security": {key: getattr(security, key) for key in _WORKER_KEYS},
                "config": _CONFIG,
                "scratch": enter(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)),
            }
            for process in self._processes:
                process.brief(self._settings)
        self._stack.callback(self._close_client)
        self._last_staffed = time.monotonic()

    def staff(self) -> int:
        """Replace dead workers, vet new ones against the driver's code, and count the threads."""
        for index, process in enumerate(self._processes):
            if process.ended:
                process.close()
                self._processes[index] = Fresh()
                self._processes[index].brief(self._settings)
        try:
            threads = self.client.nthreads()
        except Exception as error:
            raise lost(error) from error
        if threads:
            self._last_staffed = time.monotonic()
        elif time.monotonic() - self._last_staffed > self._patience:
            remedy = (
                "Start some, or set MARKERLAB_WORKER_WAIT to more seconds"
                if self._scheduler
                else "See why with `python -m markerlab.engine.worker`"
            )
            raise MarkerlabError(f"The cluster has had no worker for {self._patience:.0f} s. {remedy}.")
        if self._scheduler and (new := sorted(threads.keys() - self._checked)):
            theirs = self.client.run(_code, self._modules, workers=new, on_error="return")
            ours = _code(self._modules)
            if differing := [address for address, code in theirs.items() if code != ours]:
                raise MarkerlabError(
                    f"These workers differ from this machine in code or libraries: {listing(differing)}. "
                    "Install the same Markerlab with the same constraints.txt on each."
                )
            self._checked.update(new)
        return max(sum(threads.values()), len(self._processes))

    def _close_client(self) -> None:
        with suppress(Exception):  # the scheduler may be gone
            self.client.close(timeout=3)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._processes:
            process.close()
        self._stack.close()

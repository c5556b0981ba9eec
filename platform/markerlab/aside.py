"""Work beside the driver, in a fork of it, which starts at once and loads no library again.

Forks are made before the driver has threads, so none is started here on the driver's side.
"""

import importlib
import multiprocessing
import os
import pickle
import queue
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import psutil

import markerlab
from markerlab.errors import MarkerlabError

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")
MOST_BYTES = 400_000_000  # a fork keeps alive all that the driver holds


def can_fork() -> bool:
    if sys.platform != "linux" or threading.active_count() > 1 or multiprocessing.current_process().daemon:
        return False
    # Work is keyed by the source on disk, so a fork must not run an older version of it.
    edited = max(file.stat().st_mtime for file in Path(markerlab.__file__).parent.rglob("*.py"))
    return edited < markerlab.LOADED and psutil.Process().memory_info().rss < MOST_BYTES


def end(pid: int) -> None:
    """Kill a process, and ask those that it started, such as an estimator's own pool, to stop."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        for child in process.children(recursive=True):
            with suppress(psutil.Error):
                child.terminate()
        process.kill()


def _listen(pipe: Connection, calls: "queue.SimpleQueue[bytes]") -> None:
    try:
        while True:
            calls.put(pipe.recv_bytes())
    finally:
        end(os.getpid())  # the driver is gone


def _serve(pipe: Connection, drivers_end: Connection, modules: Sequence[str]) -> None:
    os.setsid()  # Ctrl-C is the driver's to handle
    drivers_end.close()
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
    for stream in (1, 2):  # an estimator may print rows
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    calls: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, calls), daemon=True).start()
    with suppress(Exception):  # the call that needs it will say why
        for module in modules:
            importlib.import_module(module)
    while True:
        try:
            pipe.send((pickle.loads(calls.get())(), None))
        except Exception as error:
            error.add_note(traceback.format_exc())
            pipe.send((None, error))


class Aside:
    """Makes calls in turn: in a fork where that is safe, else in the driver as each is submitted.

    The fork begins by importing `modules`. If the driver has them already, there is nothing to gain by one.
    """

    def __init__(self, *modules: str) -> None:
        self._answers: list[tuple[Any, Exception | None]] = []
        self._submitted, self._fork = 0, None
        if not any(module in sys.modules for module in modules) and can_fork():
            self._pipe, theirs = multiprocessing.Pipe()
            self._fork = multiprocessing.get_context("fork").Process(
                target=_serve, args=(theirs, self._pipe, modules)
            )
            with theirs:
                self._fork.start()

    def submit(
        self, function: Callable[Arguments, Answer], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Callable[[], Answer]:
        """Returns a function that waits for the answer."""
        if not self._fork:
            answer = function(*args, **kwargs)
            return lambda: answer
        with suppress(ConnectionError):  # waiting will tell
            self._pipe.send(partial(function, *args, **kwargs))
        self._submitted += 1
        return partial(self._wait, self._submitted)

    def _receive(self) -> None:
        try:
            self._answers.append(self._pipe.recv())
        except (EOFError, ConnectionError) as ended:
            raise MarkerlabError(
                "One of Markerlab's processes was killed, probably for lack of memory. "
                "Finished fits are kept: run it again."
            ) from ended

    def _wait(self, count: int) -> Any:
        while len(self._answers) < count:
            self._receive()
        answer, error = self._answers[count - 1]
        if error:
            raise error
        return answer

    def backlog(self) -> int:
        """How many calls are still to be answered."""
        while len(self._answers) < self._submitted and self._pipe.poll():
            self._receive()
        return self._submitted - len(self._answers)

    @property
    def forked(self) -> bool:
        return self._fork is not None

    @property
    def ended(self) -> bool:
        return bool(self._fork and not self._fork.is_alive())

    def close(self) -> None:
        if self._fork:
            if self._fork.pid and self._fork.is_alive():
                end(self._fork.pid)
            self._fork.join()
            self._pipe.close()

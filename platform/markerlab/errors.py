"""Errors that are the user's to fix. The command line prints them without a traceback."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

Place = tuple[str | int, ...]


class MarkerlabError(Exception):
    exit_status = 1


class DataError(MarkerlabError):
    """A file cannot be read or breaks its contract. The message may quote cells."""


class FitError(MarkerlabError, ValueError):
    """A method cannot work with its inputs. The message never quotes a cell, so it may be tracked."""


class PlanError(MarkerlabError):
    """A bad plan, contract or command. `at` is the path of keys to the faulty entry."""

    exit_status = 2

    def __init__(self, message: str, at: Place = ()) -> None:
        super().__init__(message)
        self.at = at


def listing(names: Iterable[object], most: int = 12) -> str:
    words = [str(name) for name in names]
    rest = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def suggest(word: str, known: Iterable[str]) -> str:
    """A remedy for a name that is not among the known ones."""
    folded = {name.casefold(): name for name in known}
    if near := difflib.get_close_matches(word.casefold(), folded, n=1):
        return f"Did you mean '{folded[near[0]]}'?"
    return f"Choose from: {listing(folded.values(), 20)}." if folded else "Remove it."


@contextmanager
def under(*keys: str | int) -> Iterator[None]:
    """Place the plan errors raised inside below these keys."""
    try:
        yield
    except PlanError as error:
        error.at = (*keys, *error.at)
        raise

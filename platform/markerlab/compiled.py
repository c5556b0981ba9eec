"""The one way that kernels are compiled: on first use, with the machine code kept on disk for later."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


class _Kernel:
    """Loads numba only when it is called, since most commands call no kernel."""

    def __init__(self, function: Callable[..., Any], fastmath: set[str] | bool) -> None:
        self._function, self._fastmath, self.__doc__ = function, fastmath, function.__doc__

    @cached_property
    def _compiled(self) -> Any:
        import numba

        return numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=self._fastmath)(
            self._function
        )

    @property
    def _numba_type_(self) -> Any:
        """How numba sees it in another kernel."""
        return self._compiled._numba_type_

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._compiled(*args, **kwargs)


def kernel(function: Function) -> Function:
    return cast(Function, _Kernel(function, False))


def vector_kernel(function: Function) -> Function:
    """A kernel whose arithmetic may be regrouped and fused, so that its loops use vector instructions.

    On one machine it still gives the same numbers every time.
    """
    return cast(Function, _Kernel(function, {"reassoc", "contract", "nsz", "nnan"}))

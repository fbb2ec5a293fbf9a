"""The one way that this package compiles a function."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba
from numba.core.event import install_timer

Function = TypeVar("Function", bound=Callable)

# Sums may be reordered, so that loops vectorise. Infinities and NaNs keep their meaning.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "error_model": "numpy",
}


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk where a folder is writable.

    The cache does not notice changes in other files, so a kernel calls only its own file's kernels.
    """
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # both the install and the home folder are read-only
        return cast(Function, numba.njit(**_OPTIONS)(function))


@contextmanager
def stopwatch() -> Iterator[list[float]]:
    """Yields a list that afterwards sums to the seconds spent inside, less any spent compiling."""
    seconds = [-time.perf_counter()]
    with install_timer("numba:compiler_lock", lambda compiling: seconds.append(-compiling)):
        yield seconds
    seconds.append(time.perf_counter())

"""The one way that this package compiles a function."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable)

# Sums may be reordered, so that loops vectorise. Infinities and NaNs keep their meaning.
_OPTIONS = {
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

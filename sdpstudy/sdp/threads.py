"""One pool of BLAS threads at a time.

The wheels of NumPy and SciPy each bring an OpenBLAS, whose idle threads spin. A solver that calls
both in turn is slower on two cores than on one. The heavy work, in numba and LAPACK, is SciPy's.
"""

import functools
import os
from contextlib import AbstractContextManager

import numpy as np
from threadpoolctl import ThreadpoolController


def numpy_on_one_thread() -> AbstractContextManager:
    """Hold NumPy's BLAS to one thread, unless it is a system library that SciPy shares."""
    return _numpys_own_blas().limit(limits=1)


@functools.cache
def _numpys_own_blas() -> ThreadpoolController:
    pools, folder = ThreadpoolController(), os.path.realpath(np.__path__[0])
    paths = [pool["filepath"] for pool in pools.info() if pool["filepath"].startswith(folder)]
    return pools.select(filepath=paths)

"""What a solver reports between rounds of iterations."""

from typing import Any, NamedTuple


class Progress(NamedTuple):
    iterations: int
    # An estimate: only the certificate's gap is proven.
    gap: float
    # What a later solve needs to carry on from here.
    state: Any = None

"""The three kinds of claim that the theory makes about a cell, as values that data can test."""

from dataclasses import dataclass
from typing import Literal

import numpy as np


@dataclass(frozen=True)
class Bound:
    """`quantity` is on the stated side of `value`, except with probability `failure_probability`.

    A bound on r*(Δ) has the quantity `fixed_point`: it says that r̂ exceeds it with probability
    at most Δ. A bound that holds on every draw has probability 0, and may have one value a draw.
    """

    name: str
    quantity: str
    value: float | np.ndarray
    failure_probability: float
    source: str
    standing: Literal["printed", "derived"]
    side: Literal["upper", "lower"] = "upper"
    algorithm: str | None = None
    # The furthest that the quantity can go on that side. A bound beyond it is vacuous.
    extreme: float | np.ndarray | None = None
    # The hypothesis that this cell does not meet, if any.
    unmet: str | None = None
    # How far solver error alone can carry the quantity past the bound.
    slack: float | np.ndarray = 0.0
    # The bound rests on a constant that its source leaves open, so it gets no verdict.
    has_free_constant: bool = False


@dataclass(frozen=True)
class Threshold:
    """A predicted transition. `margin` is 0 on it, positive on the easy side, and continuous."""

    name: str
    event: Literal["detection", "exact_recovery", "other"]
    margin: float
    source: str


@dataclass(frozen=True)
class ExponentialRate:
    """`quantity` ≤ `prefactor`·exp(-`signal`/C), for a constant C that the source leaves open."""

    name: str
    quantity: str
    signal: float
    prefactor: float
    source: str

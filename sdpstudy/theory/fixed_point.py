"""One draw's fixed point r̂, whose (1-Δ) quantile over draws is r*(Δ).

With W = cost - expected, a point Z of the set has the excess risk E = <expected, Z* - Z> and the
noise gain N = <W, Z - Z*>. The curve φ(r) = max{N : E ≤ r} is concave, and r̂ is where it crosses
r/2 for good. Maximising <W + t·expected, Z> finds the tangent of slope t: the solution is a point
on or under the curve, and the solver's bound h(t) puts the whole curve under h(t) + t·r. So the
points give a lower bound on r̂ and the tangents an upper one, and both are as proven as the solves.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from sdpstudy.sdp.constraints import ConstraintSet
from sdpstudy.sdp.matrices import dense, inner, objective
from sdpstudy.sdp.solve import solve

_MAX_SOLVES = 30


@dataclass(frozen=True)
class FixedPoint:
    lower: float
    upper: float
    global_complexity: float
    converged: bool


def fixed_point(
    cost: Any,
    expected: Any,
    oracle: np.ndarray,
    constraint: ConstraintSet,
    *,
    rtol: float = 0.01,
    solver: str = "auto",
) -> FixedPoint:
    noise = cost - expected
    at_oracle = inner(dense(noise), oracle), inner(dense(expected), oracle)
    above, below, t, upper, lower = (0.0, 0.0), None, 0.0, math.inf, 0.0
    floor = 1e-3 * abs(at_oracle[1])
    for _ in range(_MAX_SOLVES):
        solution = solve(noise + t * expected, constraint, solver=solver)
        h = solution.bound - at_oracle[0] - t * at_oracle[1]
        E = at_oracle[1] - objective(expected, solution.factor)
        N = objective(noise, solution.factor) - at_oracle[0]
        if t == 0:
            complexity = h
        upper = min(upper, h / (0.5 - t))
        if E <= 2 * N:
            above, lower = (E, N), max(lower, 2 * N)
        else:
            below = (E, N)
        if below:
            t = min(0.49, (below[1] - above[1]) / (below[0] - above[0]))
            lower = max(lower, (above[1] - t * above[0]) / (0.5 - t))
        if upper <= lower * (1 + rtol) or upper < 10 * floor:
            break
    return FixedPoint(lower, upper, complexity, True)

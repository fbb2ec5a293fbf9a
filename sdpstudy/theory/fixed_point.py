"""One draw's fixed point r̂, whose (1-Δ) quantile over draws is r*(Δ).

With W = cost - expected, a point Z of the set has the excess risk E = <expected, Z* - Z> and the
noise gain N = <W, Z - Z*>. The curve φ(r) = max{N : E ≤ r} is concave, and r̂ is where it crosses
r/2 for good. Maximising <W + t·expected, Z> finds the tangent of slope t: the solution is a point
on or under the curve, and the solver's bound h(t) puts the whole curve under h(t) + t·r. So the
points give a lower bound on r̂ and the tangents an upper one, and both are as proven as the solves.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sdpstudy.errors import InputError
from sdpstudy.sdp.constraints import ConstraintSet
from sdpstudy.sdp.matrices import dense, frobenius_norm, inner, objective
from sdpstudy.sdp.solution import Solution
from sdpstudy.sdp.solve import LEAST_TOL, checked_cost, solve

_MAX_SOLVES = 30
_STEEPEST = 0.49
_LOOSEST = 5e-3


@dataclass(frozen=True)
class FixedPoint:
    """`lower` ≤ r̂ ≤ `upper`, and an upper bound on the global complexity h(0) = max N.

    The bracket is `converged` when it is within `rtol`, or narrower than `floor`. An r̂ below
    `floor` cannot be told from solver error, and counts as 0. The ends are proven where the set's
    solves are certified.
    """

    lower: float
    upper: float
    global_complexity: float
    floor: float
    converged: bool

    @classmethod
    def between(
        cls, lower: float, upper: float, global_complexity: float, floor: float, rtol: float
    ) -> "FixedPoint":
        converged = bool(upper - lower <= max(rtol * lower, floor))
        if upper <= floor:
            lower = upper = 0.0
        return cls(float(min(lower, upper)), float(upper), global_complexity, floor, converged)


@dataclass(frozen=True, eq=False)
class LocalizedComplexity:
    """`lower` ≤ φ(`radius`) ≤ `upper`, entry by entry."""

    radius: np.ndarray
    lower: np.ndarray
    upper: np.ndarray


class _Tangent(NamedTuple):
    """φ(r) ≤ `height` + `slope`·r for all r, and φ(`risk`) ≥ `gain`."""

    slope: float
    height: float
    risk: float
    gain: float

    @property
    def lead(self) -> float:
        """How far the point lies above the line r/2."""
        return self.gain - self.risk / 2


class _Curve:
    """φ for one draw. Each tangent starts from the solution of the nearest slope before it."""

    def __init__(
        self, cost: Any, expected: Any, oracle: Any, constraint: ConstraintSet, solver: str
    ) -> None:
        cost, expected = (checked_cost(each, constraint, solver) for each in (cost, expected))
        oracle = np.asarray(oracle)
        if not cost.shape == expected.shape == oracle.shape:
            raise InputError(
                "cost, expected and oracle must have one shape, but have "
                f"{cost.shape}, {expected.shape} and {oracle.shape}."
            )
        self.noise, self.expected = cost - expected, expected
        self.constraint, self.solver = constraint, solver
        self.oracle_noise = inner(dense(self.noise), oracle)
        self.oracle_signal = inner(dense(expected), oracle)
        self.floor = floor(constraint, self.oracle_signal, frobenius_norm(cost))
        self.solutions: dict[float, Solution] = {}
        self.stalled = False

    def tangent(self, slope: float, accuracy: float) -> _Tangent:
        """The tangent of this slope, with its height within about `accuracy`."""
        cost = self.noise + slope * self.expected
        at_oracle = self.oracle_noise + slope * self.oracle_signal
        nearest = min(self.solutions, key=lambda known: abs(known - slope), default=None)
        start = None if nearest is None else self.solutions[nearest]
        known = objective(cost, start.factor) if start else 0.0
        scale = max(abs(at_oracle), abs(known), frobenius_norm(cost)) or 1.0
        tol = min(max(accuracy / scale, LEAST_TOL), _LOOSEST)
        solution = solve(cost, self.constraint, tol=tol, solver=self.solver, start=start)
        self.solutions[slope] = solution
        self.stalled |= not solution.converged
        gain = objective(self.noise, solution.factor) - self.oracle_noise
        risk = self.oracle_signal - objective(self.expected, solution.factor)
        if risk < -1000 * self.floor:
            raise InputError(
                f"The oracle does not maximise <expected, Z>: another point gains {-risk:.3g} "
                "more. Use solve(expected, constraint).Z."
            )
        if solution.bound < at_oracle - 1000 * self.floor:
            raise InputError(
                f"The oracle lies outside {self.constraint}: it beats a bound on the whole set. "
                "Check that the set is the one in which the oracle was found."
            )
        return _Tangent(slope, max(0.0, solution.bound - at_oracle), risk, gain)

    def summit(self, rtol: float) -> _Tangent:
        """The level tangent, whose height is the global complexity."""
        tangent = self.tangent(0.0, math.inf)
        accuracy = max(rtol * tangent.gain, self.floor / 2)
        if tangent.height - tangent.gain > accuracy:
            tangent = self.tangent(0.0, 0.8 * accuracy)
        return tangent


def floor(constraint: ConstraintSet, oracle_signal: float, cost_norm: float) -> float:
    """The smallest r̂ that is told from 0: a tenth of what the estimator's own solve resolves."""
    return constraint.default_tol / 10 * max(abs(oracle_signal), cost_norm)


def fixed_point(
    cost: Any,
    expected: Any,
    oracle: Any,
    constraint: ConstraintSet,
    *,
    rtol: float = 0.01,
    solver: str = "auto",
) -> FixedPoint:
    """Bracket r̂ = max{2N(Z) : E(Z) ≤ 2N(Z)} to within `rtol`.

    `oracle` must maximise <`expected`, Z> over `constraint`. The floor is a tenth of the set's
    default tolerance, times the larger of |<expected, oracle>| and ‖cost‖_F.
    """
    if not 0 < rtol < 1:
        raise InputError(f"rtol must be between 0 and 1, not {rtol}.")
    curve = _Curve(cost, expected, oracle, constraint, solver)
    tangents, width = [curve.summit(rtol)], math.inf
    while True:
        upper = min(each.height / (0.5 - each.slope) for each in tangents)
        lower, chord_slope = _best_chord(tangents)
        goal = max(rtol * lower, curve.floor)
        if upper - lower <= goal or curve.stalled or len(tangents) == _MAX_SOLVES:
            break
        # The secant is quicker while it works. The chord's slope is sure to cut the bracket.
        is_working = upper - lower < 0.7 * width or len(tangents) < 4
        slope = _secant_slope(tangents) if is_working else chord_slope
        width = upper - lower
        # The upper end magnifies a solve's gap by 1 / (½ - slope). While the bracket is wide, a
        # solve only has to show where to look next.
        accuracy = (0.5 - slope) * max(0.6 * goal, 0.04 * width)
        if len(tangents) == 1 and slope == _STEEPEST:
            accuracy = math.inf
        elif tangents[-1].risk < tangents[-1].height:  # that was the oracle, so r̂ may well be 0
            accuracy = (0.5 - slope) * 0.6 * goal
        tangents.append(curve.tangent(slope, accuracy))
    summit = min(each.height for each in tangents if each.slope == 0)
    return FixedPoint.between(lower, upper, summit, curve.floor, rtol)


def global_complexity(
    cost: Any, expected: Any, oracle: Any, constraint: ConstraintSet, *, rtol: float = 0.01
) -> float:
    """An upper bound, within `rtol`, on the largest noise gain in the whole set."""
    return _Curve(cost, expected, oracle, constraint, "auto").summit(rtol).height


def _best_chord(tangents: list[_Tangent]) -> tuple[float, float]:
    """The furthest crossing of r/2 that the points prove, and the slope of the chord there."""
    above = [_Tangent(0, 0, 0, 0), *(each for each in tangents if each.lead >= 0)]
    below = [each for each in tangents if each.lead < 0]
    crossings = [(2 * each.gain, 0.0) for each in above]
    for near, far in itertools.product(above, below):
        if far.gain > near.gain:
            slope = (far.gain - near.gain) / (far.risk - near.risk)
            crossings.append((2 * near.gain + 2 * slope * near.lead / (0.5 - slope), slope))
    return max(crossings)


def _secant_slope(tangents: list[_Tangent]) -> float:
    """Where 2N/E should pass 1. That ratio is linear in the slope if φ is a power of r."""
    # The curve passes between a tangent and its point, so take the middle.
    ratios = {
        each.slope: (each.gain + each.height) / each.risk + each.slope
        for each in tangents
        if each.risk > 0
    }
    least = max((slope for slope, ratio in ratios.items() if ratio < 1), default=None)
    if least is None:
        return 0.0
    # The upper end needs a slope short of ½, so that is approached in stages.
    steepest = _STEEPEST if least < 0.45 else 0.5 - (0.5 - least) / 5
    most = min((slope for slope, ratio in ratios.items() if ratio >= 1), default=steepest)
    if len(ratios) == 1:
        if ratios[least] < 0.6:  # the signal is strong, so first ask whether r̂ = 0
            return _STEEPEST
        ratios[0.5] = 1.4  # a guess, typical of the block models
    first, second = sorted(ratios, key=lambda slope: abs(ratios[slope] - 1))[:2]
    rise = (ratios[second] - ratios[first]) / (second - first)
    # A lower bound needs a point above the line, so aim just past it.
    target = 1 + (0.5 - first) / 30
    slope = first + (target - ratios[first]) / rise if rise > 0 else most
    return min(max(slope, least), most)


def localized_complexity(
    cost: Any,
    expected: Any,
    oracle: Any,
    constraint: ConstraintSet,
    *,
    slopes: Sequence[float] = tuple(np.geomspace(0.03, 3, 24)),
    solver: str = "auto",
) -> LocalizedComplexity:
    """Bracket φ from r = 0 to where it levels off, with one solve for each of `slopes`."""
    curve = _Curve(cost, expected, oracle, constraint, solver)
    summit = curve.summit(1e-3)
    accuracy = max(1e-3 * summit.height, curve.floor)
    tangents = [summit, *(curve.tangent(slope, accuracy) for slope in sorted(slopes))]
    risks, gains = np.array(sorted([(0.0, 0.0), *((each.risk, each.gain) for each in tangents)])).T
    radius = np.union1d(np.linspace(0, risks[-1], 200), risks[risks > 0])
    return LocalizedComplexity(
        radius,
        lower=np.interp(radius, risks, np.maximum.accumulate(gains)),
        upper=np.min([each.height + each.slope * radius for each in tangents], axis=0),
    )

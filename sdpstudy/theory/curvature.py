"""One draw's fixed point when a curvature function G stands in for the excess risk: r*_G."""

from typing import Any

import numpy as np

from sdpstudy.errors import InputError
from sdpstudy.sdp.constraints import ConstraintSet, EntrywiseSet
from sdpstudy.sdp.matrices import dense, factorise, frobenius_norm, inner
from sdpstudy.sdp.solve import LEAST_TOL, check_size, checked_cost, solve
from sdpstudy.theory.fixed_point import FixedPoint, fixed_point, floor, global_complexity


def l1_fixed_point(
    cost: Any,
    expected: Any,
    oracle: Any,
    constraint: ConstraintSet,
    theta: float,
    *,
    rtol: float = 0.01,
) -> FixedPoint:
    """The fixed point for G = `theta`·‖Z* - Z‖₁.

    Where 0 ≤ Z ≤ 1 and Z* is 0/1, G is linear: <M, Z* - Z> for M = theta·(2Z* - J). So M takes
    the place of the expected cost, and the noise stays.
    """
    oracle = np.asarray(oracle, float)
    if not isinstance(constraint, EntrywiseSet) or not np.isin(oracle, (0, 1)).all():
        raise InputError(
            "The ℓ₁ curvature needs a 0/1 oracle in NonnegativeUnitDiagonal or BoundedMass. "
            "For UnitDiagonal use frobenius_fixed_point."
        )
    _check_positive("theta", theta)
    curvature = theta * (2 * oracle - 1)
    noise = _noise(cost, expected, constraint)
    return fixed_point(noise + curvature, curvature, oracle, constraint, rtol=rtol)


def frobenius_fixed_point(
    cost: Any,
    expected: Any,
    oracle: Any,
    constraint: ConstraintSet,
    mu: float,
    *,
    rtol: float = 0.01,
) -> FixedPoint:
    """The fixed point for G = (`mu`/2)·‖Z* - Z‖²_F. It goes through SCS, so keep n near 100.

    SCS only proposes a point and a slope. The lower end comes from the repaired point, and the
    upper end from a certified solve with G replaced by its tangent there, which lies below G.
    """
    import cvxpy

    from sdpstudy.sdp.conic import matrix_variable, pairing

    _check_positive("mu", mu)
    noise, oracle = _noise(cost, expected, constraint), np.asarray(oracle)
    check_size(len(noise), constraint, "scs")
    least = floor(constraint, inner(dense(expected), oracle), frobenius_norm(noise + expected))
    Z = matrix_variable(noise + oracle)
    gain = pairing(noise, Z - oracle)
    localised = mu / 2 * cvxpy.sum_squares(Z - oracle) <= 2 * gain
    problem = cvxpy.Problem(cvxpy.Maximize(gain), [Z >> 0, localised, *constraint.constraints(Z)])
    problem.solve(solver="SCS", eps_abs=rtol * 1e-4, eps_rel=rtol * 1e-4)

    factor = constraint.repair(factorise(np.asarray(Z.value)))
    step = factor @ factor.conj().T - oracle
    noise_gain, curvature = max(0.0, inner(noise, step)), mu / 2 * inner(step, step)
    # If the point is not quite localised, a point on the way to it is.
    lower = 2 * noise_gain * min(1.0, 2 * noise_gain / curvature) if curvature else 0.0

    multiplier = max(0.0, float(np.squeeze(localised.dual_value)))
    slope = multiplier / (1 + 2 * multiplier)
    tilted = noise - slope * mu * step
    scale = max(abs(inner(tilted, oracle + step)), frobenius_norm(tilted), 1e-300)
    accuracy = (0.5 - slope) * max(rtol * lower, least) / 4
    solution = solve(tilted, constraint, tol=min(max(accuracy / scale, LEAST_TOL), 1e-3))
    upper = (solution.bound - inner(tilted, oracle) + slope * curvature) / (0.5 - slope)
    summit = global_complexity(cost, expected, oracle, constraint, rtol=rtol)
    return FixedPoint.between(lower, upper, summit, least, rtol)


def _noise(cost: Any, expected: Any, constraint: ConstraintSet) -> np.ndarray:
    cost, expected = (checked_cost(each, constraint, "auto") for each in (cost, expected))
    return dense(cost) - dense(expected)


def _check_positive(name: str, value: float) -> None:
    if not value > 0:
        raise InputError(f"{name} must be positive, not {value}: without it there is no curvature.")

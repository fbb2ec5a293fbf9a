"""Momentum steps on the augmented Lagrangian, the inner loop of the entrywise solver."""

from typing import Any, NamedTuple

import numpy as np

from sdpstudy.compiled import kernel

# A round ends early once the factor has moved this far, in units of the penalty's curvature,
# because the curvatures were measured where it began.
_LARGEST_DRIFT = 1.5


class Problem(NamedTuple):
    """max <cost, V Vᵀ> with V Vᵀ ≥ 0, ‖V_i‖ = radii_i and ‖Σ V_i / radii_i‖² ≤ total."""

    cost: np.ndarray
    radii: np.ndarray
    total: float  # 0 stands for no limit
    least_diagonal: np.ndarray  # at this multiplier of its norm, a row may be shorter


class Variables(NamedTuple):
    """What the steps update, in place."""

    factor: np.ndarray
    velocity: np.ndarray
    multipliers: np.ndarray  # of V Vᵀ ≥ 0
    diagonal: np.ndarray  # the multipliers of the rows' norms
    price: np.ndarray  # the multiplier of the mass
    gain: np.ndarray  # the Lagrangian's gradient in V Vᵀ, at the last step
    dials: np.ndarray  # a step's length is 1 / (dials[0]·curvature + dials[1])


class Rates(NamedTuple):
    penalty: Any
    momentum: Any
    pace: Any  # the share of a full multiplier update that each step takes


@kernel
def take_steps(
    problem: Problem, variables: Variables, rates: Rates, curvatures: np.ndarray, count: int
) -> int:
    """Take up to `count` steps, and return how many."""
    origin, pull = variables.factor.copy(), np.empty_like(variables.factor)
    ahead = variables.factor + rates.momentum * variables.velocity
    inverse_radii = np.reciprocal(problem.radii)
    lengths = np.reciprocal(variables.dials[0] * curvatures + variables.dials[1])
    compliance = np.dot(inverse_radii**2, lengths)
    surcharge = 0.0
    for taken in range(1, count + 1):
        np.dot(ahead, ahead.T, variables.gain)
        if problem.total:
            # How far the mass moves in one step, for each unit of price.
            squares = np.dot(inverse_radii, ahead) ** 2
            shortfall = max(1.0, problem.total / (squares.sum() + 1e-30))
            response = np.dot(squares, compliance) * np.sqrt(shortfall)
            surcharge = _surcharge(problem.total, variables, rates, inverse_radii, response)
        along_ones = _update_gain(problem.cost, variables, rates, inverse_radii, surcharge)
        np.dot(variables.gain, ahead, pull)
        # A swing in the price bends the Lagrangian along all-ones faster than the dials turn.
        damping = max(variables.dials[1], -along_ones)
        drift = _move_rows(problem, variables, rates, curvatures, damping, ahead, pull, origin)
        if rates.penalty * drift > _LARGEST_DRIFT:
            return taken
    return count


@kernel
def _surcharge(
    total: float, variables: Variables, rates: Rates, inverse_radii: np.ndarray, response: float
) -> float:
    """A Newton step on the price, in the projection of V Vᵀ onto both of its constraints.

    With one penalty for the two, entries held at 0 do not feel the price. Penalised apart, the
    price and their multipliers chase each other, and fail for small communities.
    """
    real, n = inverse_radii.dtype.type, len(inverse_radii)
    mass, slope = 0.0, 1.0
    for i in range(n):
        row_mass = row_slope = real(0)
        for j in range(n):
            entry = rates.penalty * variables.gain[i, j] - variables.multipliers[i, j]
            row_mass += max(entry, real(0)) * inverse_radii[j]
            row_slope += real(entry > 0) * inverse_radii[j] * inverse_radii[j]
        mass += row_mass * inverse_radii[i]
        slope += row_slope * inverse_radii[i] ** 2
    # The full step would be stiffer than the step lengths can bear.
    slope += 8 * rates.penalty * response
    return max((mass - rates.penalty * total) / slope, -variables.price[0])


@kernel
def _update_gain(
    cost: np.ndarray,
    variables: Variables,
    rates: Rates,
    inverse_radii: np.ndarray,
    surcharge: float,
) -> float:
    """Move the multipliers, turn `gain` from V Vᵀ into the gradient, and give its mean row sum."""
    gain, multipliers = variables.gain, variables.multipliers
    real, n = cost.dtype.type, len(cost)
    total = real(0)
    for i in range(n):
        row_surcharge = real(surcharge * inverse_radii[i])
        row_charge = real((variables.price[0] + surcharge) * inverse_radii[i])
        for j in range(n):
            raised = multipliers[i, j] + row_surcharge * inverse_radii[j]
            pressure = max(real(0), raised - rates.penalty * gain[i, j])
            # The constant keeps a decaying multiplier out of the slow, denormal range.
            multipliers[i, j] += rates.pace * (pressure - multipliers[i, j]) + real(1e-20)
            entry = cost[i, j] + pressure - row_charge * inverse_radii[j]
            gain[i, j] = entry
            total += entry
    variables.price[0] += rates.pace * surcharge
    return total / real(n)


@kernel
def _move_rows(
    problem: Problem,
    variables: Variables,
    rates: Rates,
    curvatures: np.ndarray,
    damping: float,
    ahead: np.ndarray,
    pull: np.ndarray,
    origin: np.ndarray,
) -> float:
    """Step from `ahead` along `pull`, project the rows, and return the drift from `origin`."""
    factor, velocity, dials = variables.factor, variables.velocity, variables.dials
    real, (n, rank) = factor.dtype.type, factor.shape
    target, inertia = np.empty(rank, real), np.empty(rank, real)
    stiffness, momentum = dials[0], rates.momentum
    drift = stiff_accord = accord = real(0)
    for i in range(n):
        for c in range(rank):
            inertia[c] = stiffness * curvatures[i, c] + damping
            target[c] = inertia[c] * ahead[i, c] + pull[i, c]
        # The projection, in the metric of the step lengths, is target / (inertia + multiplier).
        # Newton's method on 1 / norm finds the multiplier, as in a trust-region subproblem.
        least = max(problem.least_diagonal[i], real(-0.5) * damping)
        multiplier = max(variables.diagonal[i], least)
        for _ in range(8):
            square = slope = real(1e-30)
            for c in range(rank):
                length = real(1) / (inertia[c] + multiplier)
                term = (target[c] * length) ** 2
                square += term
                slope += term * length
            change = (np.sqrt(square) / problem.radii[i] - real(1)) * square / slope
            change = max(change, least - multiplier)
            multiplier += change
            if abs(change) < real(1e-3) * damping:
                break
        variables.diagonal[i] = multiplier
        for c in range(rank):
            moved = target[c] / (inertia[c] + multiplier)
            step = moved - factor[i, c]
            accord += step * velocity[i, c]
            stiff_accord += step * velocity[i, c] * curvatures[i, c]
            drift += (moved - origin[i, c]) ** 2 / inertia[c]
            velocity[i, c], factor[i, c], ahead[i, c] = step, moved, moved + momentum * step
    # Steps that reverse are too long. Otherwise they creep longer.
    dials[0] = max(0.5, dials[0] * (1.15 if stiff_accord < 0 else 0.997))
    dials[1] = max(1.0, dials[1] * (1.15 if accord < 0 else 0.997))
    return drift

"""What holds for every model: the chain of inequalities through r̂, and the global bound.

"The paper" is Chrétien, Cucuringu, Lecué and Neirac, JMLR 22 (2021). E is the excess risk, W the
cost less its expectation, and Δ a failure probability. `draws` maps each stored output of one cell
to its values over trials.
"""

import math
from collections.abc import Mapping
from typing import Literal

import numpy as np

from sdpstudy.theory.statements import Bound

Draws = Mapping[str, np.ndarray]

GROTHENDIECK = 1.783  # Krivine's upper bound on K_G
DAVIS_KAHAN = 2**1.5  # the paper's c₀ in its eigenvector bounds, from Yu, Wang and Samworth (2015)


def localisation_bounds(draws: Draws) -> list[Bound]:
    """2E(Ẑ) ≤ r̂ on every draw, for any convex set.

    It implies the paper's Theorem 1, E(Ẑ) ≤ r*(Δ), with a factor 2 to spare. The rest of the
    chain, r̂ ≤ 2h(0), is built into the measurement, so draws cannot test it.
    """
    if "fixed_point" not in draws:
        return []
    # An r̂ under about 1e-5 of the objective is stored as 0.
    slack = 2 * objective_error(draws) + 1e-5 * np.abs(draws["objective_bound"])
    half = draws["fixed_point"] / 2
    return [Bound("E ≤ r̂/2", "excess_risk", half, 0, "sharpens Theorem 1", "derived", slack=slack)]


def global_bounds(
    draws: Draws,
    n: int,
    variance: float,
    largest_noise: float,
    failure_probability: float,
    *,
    largest_risk: float,
    largest_fixed_point: float,
    unmet: str | None = None,
) -> list[Bound]:
    """E(Ẑ) ≤ 2K_G·T and r*(Δ) ≤ 4K_G·T with probability 1 - Δ, for the T of `cut_norm_bound`.

    Assumes independent real entries above the diagonal, and a set within {Z ⪰ 0, diag Z ≤ 1}.
    """
    complexity = 2 * GROTHENDIECK * cut_norm_bound(n, variance, largest_noise, failure_probability)
    return [
        Bound(
            f"global bound on {symbol}",
            quantity,
            multiple * complexity,
            failure_probability,
            "eq. (8) and Bernstein's inequality",
            "derived",
            extreme=extreme,
            unmet=unmet,
            slack=2 * objective_error(draws),
        )
        for symbol, quantity, multiple, extreme in (
            ("E", "excess_risk", 1, largest_risk),
            ("r*", "fixed_point", 2, largest_fixed_point),
        )
    ]


def cut_norm_bound(
    n: int, variance: float, largest_noise: float, failure_probability: float
) -> float:
    """T = 2√(VL) + (4/3)bL, which max sᵀWt over sign vectors exceeds with probability at most Δ.

    V = Σ Var W_ij over ordered pairs, b ≥ |W_ij|, and L is `union_exponent`.
    """
    exponent = union_exponent(n, failure_probability)
    return 2 * math.sqrt(variance * exponent) + 4 / 3 * largest_noise * exponent


def union_exponent(n: int, failure_probability: float) -> float:
    """L = 2n log 2 + log(1/Δ): the price of a union bound over all pairs of sign vectors."""
    return 2 * n * math.log(2) - math.log(failure_probability)


def curvature_bound(
    draws: Draws,
    norm: Literal["l1_error", "frobenius_error"],
    theta: float,
    source: str,
    unmet: str | None = None,
) -> Bound:
    """E(Ẑ) ≥ θ‖Z* - Ẑ‖₁, or θ‖Z* - Ẑ‖²_F, on every draw."""
    distance = draws[norm] if norm == "l1_error" else draws[norm] ** 2
    slack = 1e-8 * np.abs(draws["objective_bound"])  # rounding only: it holds all over the set
    return Bound(
        "curvature",
        "excess_risk",
        theta * distance,
        0,
        source,
        "printed",
        side="lower",
        unmet=unmet,
        slack=slack,
    )


def objective_error(draws: Draws) -> np.ndarray:
    """The most by which each solve can fall short of its optimum, rounding included."""
    bound = draws["objective_bound"]
    return np.maximum(bound - draws["objective"], 0) + 1e-9 * np.abs(bound)


def margin(larger: float, smaller: float) -> float:
    """Where `larger` > `smaller` stands, from -1 to 1, for two sides that are not negative."""
    if math.isinf(larger):
        return 1.0
    return (larger - smaller) / (larger + smaller) if larger + smaller > 0 else -1.0


def renyi_divergence(p: float, q: float, observed: float = 1.0) -> float:
    """I, of order ½, between Bernoulli(p) and Bernoulli(q) seen with probability `observed`."""
    affinity = 1 - observed + observed * (math.sqrt(p * q) + math.sqrt((1 - p) * (1 - q)))
    return max(0.0, -2 * math.log(affinity)) if affinity > 0 else math.inf

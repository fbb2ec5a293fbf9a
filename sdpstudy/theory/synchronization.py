"""Bounds and thresholds for angular synchronization (section 4.2 of the paper).

Off the diagonal EA = μZ*, and each pair is observed with probability p.
"""

import math

import numpy as np

from sdpstudy.theory import general
from sdpstudy.theory.general import DAVIS_KAHAN, Draws, margin
from sdpstudy.theory.statements import Bound, Threshold


def curvature(draws: Draws, mu: float) -> Bound:
    """Proposition 4: E(Z) ≥ (μ/2)‖Z* - Z‖²_F all over the set."""
    return general.curvature_bound(draws, "frobenius_error", mu / 2, "Proposition 4")


def operator_norm_bounds(draws: Draws, n: int, mu: float) -> list[Bound]:
    """E(Ẑ) ≤ 4‖W‖²/μ, r̂ ≤ 16‖W‖²/μ and vector error ≤ 4‖W‖/(μ√n), on every draw of any noise.

    All follow from N(Z) ≤ ‖W‖·‖Z - Z*‖_nuclear ≤ 2‖W‖·√(E(Z)/μ).
    """
    risk, slack = 4 * draws["noise_norm"] ** 2 / mu, 2 * general.objective_error(draws)
    vector, vector_slack = 2 * np.sqrt(risk / (mu * n)), 2 * np.sqrt(slack / (mu * n))
    return [
        _bound(n, mu, "operator-norm", quantity, value, 0, "the nuclear norm of Z - Z*", slack=room)
        for quantity, value, room in (
            ("excess_risk", risk, slack),
            ("fixed_point", 4 * risk, slack),
            ("vector_error", vector, vector_slack),
        )
    ]


def multiplicative_bounds(
    n: int, p: float, sigma: float, failure_probability: float
) -> list[Bound]:
    """Theorem 4 and Corollary 2, with probability 1 - Δ for ε = 2·log(1/Δ)/(σ⁴n(n-1)).

    E(Ẑ) ≤ (128/6)·√ε·σ⁴n(n-1), and vector error ≤ 8c₀·√(2/3)·ε^¼·exp(σ²/4)·σ²√n.
    They assume p = 1, ε < 1 and σ² ≤ log(εn⁴).
    """
    scale = sigma**4 * n * (n - 1)
    epsilon = -2 * math.log(failure_probability) / scale if scale > 0 else math.inf
    risk = vector = math.nan
    if p < 1:
        unmet = "p = 1"
    elif epsilon >= 1:
        unmet = "ε < 1"
    elif sigma**2 > math.log(epsilon * n**4):
        unmet = "σ² ≤ log(εn⁴)"
    else:
        unmet, risk = None, 128 / 6 * math.sqrt(epsilon) * scale
        vector = 8 * DAVIS_KAHAN * math.sqrt(2 / 3 * n) * epsilon**0.25
        vector *= math.exp(sigma**2 / 4) * sigma**2
    mu = p * math.exp(-(sigma**2) / 2)
    return [
        _bound(n, mu, "printed", quantity, value, failure_probability, source, unmet)
        for quantity, value, source in (
            ("excess_risk", risk, "Theorem 4"),
            ("vector_error", vector, "Corollary 2"),
        )
    ]


def additive_bounds(draws: Draws, n: int, p: float, sigma: float) -> list[Bound]:
    """Theorem 6: r*_G ≤ 800σ²n and vector error ≤ 40c₀σ, with probability 1 - 5·exp(-n/2).

    It assumes p = 1. Since E(Ẑ) ≤ r* ≤ r*_G, the first is tested on those two.
    """
    failure, unmet = min(1.0, 5 * math.exp(-n / 2)), "p = 1" if p < 1 else None
    slack = 2 * general.objective_error(draws)
    return [
        _bound(n, p, "printed", quantity, value, failure, "Theorem 6", unmet, room)
        for quantity, value, room in (
            ("fixed_point", 800 * sigma**2 * n, slack),
            ("excess_risk", 800 * sigma**2 * n, slack),
            ("vector_error", 40 * DAVIS_KAHAN * sigma, 2 * np.sqrt(slack / (p * n))),
        )
    ]


def detection_threshold(n: int, mu: float, variance: float) -> Threshold:
    """nμ² > the variance of an entry: the signal's eigenvalue leaves the bulk."""
    return Threshold("detection", "detection", margin(n * mu**2, variance), "derived")


def small_noise_mse(n: int, p: float, mean: float, phase_power: float) -> float:
    """The MSE to first order in the noise: 2·E[(Im s)²]/(np·(E s)²), if a pair shows Z*_ij·s.

    That is σ²/(np) for additive noise, 2·sinh(σ²)/(np) for multiplicative noise, and
    γ/((1-γ)²np) for outliers.
    """
    return 2 * phase_power / (n * p * mean**2) if p * mean**2 > 0 else math.inf


def _bound(
    n: int,
    mu: float,
    kind: str,
    quantity: str,
    value: float | np.ndarray,
    failure_probability: float,
    source: str,
    unmet: str | None = None,
    slack: float | np.ndarray = 0.0,
) -> Bound:
    symbol, extreme = {
        "excess_risk": ("E", mu * n * n),
        "fixed_point": ("r*", None),
        "vector_error": ("the vector error", math.sqrt(2 * n)),
    }[quantity]
    return Bound(
        f"{kind} bound on {symbol}",
        quantity,
        value,
        failure_probability,
        source,
        "printed" if kind == "printed" else "derived",
        algorithm="sdp" if quantity == "vector_error" else None,
        extreme=extreme,
        unmet=unmet,
        slack=slack,
    )

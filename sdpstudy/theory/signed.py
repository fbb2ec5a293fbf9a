"""Bounds and thresholds for signed clustering (section 4.1 of the paper).

A pair is observed with probability δ, and is positive with probability p inside a cluster and q
across. As in the paper, s = δ(p-q)², θ = δ(p-q) and ν = max(2p-1, 1-2q).
"""

import math
from typing import Literal

import numpy as np

from sdpstudy.theory import general
from sdpstudy.theory.general import Draws, margin
from sdpstudy.theory.statements import Bound, ExponentialRate, Threshold


def curvature(draws: Draws, p: float, q: float, delta: float) -> Bound:
    """Proposition 1: E(Z) = θ‖Z* - Z‖₁ all over the set."""
    return general.curvature_bound(draws, "l1_error", delta * (p - q), "Proposition 1")


def global_bounds(
    draws: Draws,
    sizes: np.ndarray,
    p: float,
    q: float,
    delta: float,
    failure_probability: float,
    unmet: str | None = None,
) -> list[Bound]:
    """The global bound, for entries that are 1, -1 or 0."""
    n = int(sizes.sum())
    inside, across = int(sizes @ sizes) - n, n * n - int(sizes @ sizes)
    variance = inside * entry_variance(p, delta) + across * entry_variance(q, delta)
    largest = max(
        abs(entry - delta * (2 * r - 1))
        for r in (p, q)
        for entry, chance in ((1, delta * r), (-1, delta * (1 - r)), (0, 1 - delta))
        if chance > 0
    )
    return general.global_bounds(
        draws,
        n,
        variance,
        largest,
        failure_probability,
        largest_risk=delta * (p - q) * n * (n - 1),
        largest_fixed_point=2 * largest * n * (n - 1),
        unmet=unmet,
    )


def exact_recovery(
    n: int,
    k: int,
    p: float,
    q: float,
    delta: float,
    reading: Literal["max", "min"],
    c0: float = 1.0,
    unmet: str | None = None,
) -> Bound:
    """Theorem 3: Ẑ = Z* with probability 1 - exp(-δνn) - 3/(2ekn), under conditions (12) to (14).

    Condition (14) prints a maximum where the proof needs a minimum; `reading` chooses. The paper
    leaves c₀ open, so the result gets no verdict.
    """
    nu = max(2 * p - 1, 1 - 2 * q)
    rho = max(entry_variance(p, delta), entry_variance(q, delta))
    signal_to_noise = (delta * (p - q)) ** 2 / rho if rho > 0 else math.inf
    allowance = (max if reading == "max" else min)(signal_to_noise, 9 * rho / 32)
    conditions = {
        "q < 1/2 < p": q < 0.5 < p,
        "δ < 1": delta < 1,
        "(12), nνδ ≥ log n": n * nu * delta >= math.log(n),
        "(13), sn ≥ c₀k²ν": largest_c0(n, k, p, q, delta) >= c0,
        f"(14), k·log(2ekn)/n ≤ {reading}(θ²/ρ, 9ρ/32)": (
            k * math.log(2 * math.e * k * n) / n <= allowance
        ),
    }
    return Bound(
        f"exact recovery, {reading} in (14), c₀ = {c0:g}",
        "exact_recovery",
        1.0,
        min(1.0, math.exp(-delta * max(nu, 0) * n) + 3 / (2 * math.e * k * n)),
        "Theorem 3",
        "printed" if reading == "max" else "derived",
        side="lower",
        unmet=unmet or next((name for name, holds in conditions.items() if not holds), None),
        has_free_constant=True,
    )


def largest_c0(n: int, k: int, p: float, q: float, delta: float) -> float:
    """The largest constant with which condition (13), sn ≥ c₀k²ν, holds."""
    return delta * (p - q) ** 2 * n / (k * k * max(2 * p - 1, 1 - 2 * q)) if p > q else 0.0


def exponential_rate(sizes: np.ndarray, p: float, q: float, delta: float) -> ExponentialRate:
    """Eq. (15): ‖Z* - Ẑ‖₁ ≤ (2e·n²/(c₁θ))·exp(-sn/(C₂k)), under (12) and (13).

    The probability is that of Theorem 3, and c₁ = n/(k·smallest size).
    """
    n, k = int(sizes.sum()), len(sizes)
    c1, theta = n / (k * int(sizes.min())), delta * (p - q)
    prefactor = 2 * math.e * n * n / (c1 * theta)
    return ExponentialRate("ℓ₁ rate", "l1_error", theta * (p - q) * n / k, prefactor, "eq. (15)")


def detection_threshold(n: int, k: int, eta: float, delta: float) -> Threshold:
    """4nδν² > k²(1 - δν²): the clusters' eigenvalues leave the bulk. Equal sizes, ν = 1 - 2η."""
    strength = delta * max(1 - 2 * eta, 0) ** 2
    where = margin(4 * n * strength, k * k * (1 - strength))
    return Threshold("spectral detection", "detection", where, "derived; heuristic for k > 2")


def recovery_threshold(n: int, k: int, eta: float, delta: float) -> Threshold:
    """nI/k > log n: no node's own edges favour a wrong cluster. Equal sizes."""
    eta = min(eta, 0.5)
    where = margin(n * general.renyi_divergence(1 - eta, eta, delta) / k, math.log(n))
    return Threshold("exact labels", "exact_recovery", where, "derived; heuristic for k > 2")


def entry_variance(positive: float, delta: float) -> float:
    return delta * (1 - delta * (2 * positive - 1) ** 2)

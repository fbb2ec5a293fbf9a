"""Bounds and thresholds for community detection (section 3 of the paper).

Edges have probability at least p inside a community and at most q across.
"""

import math

import numpy as np

from sdpstudy.theory import general
from sdpstudy.theory.general import GROTHENDIECK, Draws, margin
from sdpstudy.theory.statements import Bound, ExponentialRate, Threshold


def curvature(draws: Draws, p: float, q: float) -> Bound:
    """Lemma 1: E(Z) ≥ ((p-q)/2)‖Z* - Z‖₁ all over the set."""
    return general.curvature_bound(draws, "l1_error", (p - q) / 2, "Lemma 1")


def global_bounds(
    draws: Draws, sizes: np.ndarray, probabilities: np.ndarray, failure_probability: float
) -> list[Bound]:
    """The global bound, for Bernoulli entries. It is eq. (9), re-derived."""
    pairs = np.outer(sizes, sizes) - np.diag(sizes)
    variance = float(np.sum(pairs * probabilities * (1 - probabilities)))
    return general.global_bounds(
        draws,
        int(sizes.sum()),
        variance,
        _largest_noise(probabilities),
        failure_probability,
        largest_risk=_largest_risk(sizes, probabilities),
        largest_fixed_point=2 * _largest_noise(probabilities) * _largest_distance(sizes),
    )


def printed_bounds(
    sizes: np.ndarray, probabilities: np.ndarray, p: float, q: float, failure_probability: float
) -> list[Bound]:
    """Eq. (9), r*(Δ) ≤ (8/3)K_G·(2n log 2 + log(1/Δ)), and what the paper draws from it.

    Each is stated with probability 1 - Δ, for 0 < q < p < 1. Bernstein's variance term is absent.
    """
    radius = 8 / 3 * GROTHENDIECK * general.union_exponent(int(sizes.sum()), failure_probability)
    distance = _largest_distance(sizes)
    return [
        Bound(
            f"printed bound on {symbol}",
            quantity,
            value,
            failure_probability,
            source,
            "printed",
            extreme=extreme,
            unmet=None if 0 < q < p < 1 else "0 < q < p < 1",
        )
        for symbol, quantity, value, extreme, source in (
            ("r*", "fixed_point", radius, 2 * _largest_noise(probabilities) * distance, "eq. (9)"),
            ("E", "excess_risk", radius, _largest_risk(sizes, probabilities), "eq. (9), Theorem 1"),
            ("the ℓ₁ error", "l1_error", 2 * radius / (p - q), distance, "eq. (9), Lemma 1"),
        )
    ]


def exponential_rate(n: int, k: int, p: float, q: float) -> ExponentialRate:
    """‖Z* - Ẑ‖₁ ≤ n²·exp(-sn/(Ck)) with s = (p-q)²/p, with high probability.

    The source leaves the factor in front open too. n² is the most that the error can be.
    """
    signal = (p - q) ** 2 / p * n / k
    return ExponentialRate("ℓ₁ rate", "l1_error", signal, float(n * n), "Fei and Chen (2019)")


def detection_threshold(n: int, p: float, q: float) -> Threshold:
    """(a-b)² > 2(a+b) at p = a/n and q = b/n, for two equal communities."""
    where = margin(n * max(p - q, 0) ** 2, 2 * (p + q))
    return Threshold("detection", "detection", where, "Mossel, Neeman and Sly; Massoulié")


def recovery_threshold(n: int, k: int, p: float, q: float) -> Threshold:
    """√a - √b > √k at p = a·log(n)/n and q = b·log(n)/n, for k equal communities."""
    where = margin(math.sqrt(p), math.sqrt(q) + math.sqrt(k * math.log(n) / n))
    return Threshold("exact recovery", "exact_recovery", where, "Abbe, Bandeira and Hall (k = 2)")


def best_error(n: int, p: float, q: float) -> float:
    """exp(-nI/2): the least share misclassified, to first order in the exponent, for two halves."""
    return math.exp(-n * general.renyi_divergence(p, q) / 2)


def davis_kahan(perturbation: float, gap: float) -> float:
    """min ‖v̂ ∓ v‖ ≤ 2^1.5·‖perturbation‖/gap, for a unit eigenvector v of a Hermitian matrix.

    `gap` separates its eigenvalue from the others. It holds on every draw (Yu, Wang and Samworth).
    """
    return general.DAVIS_KAHAN * perturbation / gap if gap > 0 else math.inf


def _largest_noise(probabilities: np.ndarray) -> float:
    random = probabilities[(probabilities > 0) & (probabilities < 1)]
    return float(np.maximum(random, 1 - random).max(initial=0))


def _largest_risk(sizes: np.ndarray, probabilities: np.ndarray) -> float:
    """The excess risk of Z = 0."""
    return float(sizes.sum() + sizes * (sizes - 1) @ probabilities.diagonal())


def _largest_distance(sizes: np.ndarray) -> float:
    return float(min(sizes.sum() ** 2, 2 * sizes @ sizes))
